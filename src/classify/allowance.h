// Allows for having estimated a law of distances from few samples.
#pragma once

// The chance that a new sample lies beyond a limit whose estimated tail is this. It is exact where
// some function of the distance is normal, and its mean and variance were estimated by maximum
// likelihood from so many samples, which must be at least 2.
double allow_for_few_samples(double tail, double samples);
