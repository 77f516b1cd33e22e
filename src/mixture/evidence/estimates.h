// A mixture's parameters as users read them, in one run of numbers whose spread can be taken.
#pragma once

#include "mixture/evidence/bootstrap.h"

// What follows from the parameters, and is wanted as well.
typedef struct {
  bool has_covariances;       // of a factor model
  const double *level_values; // the number that each level of the categories stands for
} Derived;

// The numbers are the mixture's values in the data's columns and units, with the weights as parts
// of all the rows. Then come the mean and variance of each further column in each group, and last
// each group's covariance, if that is wanted.
Measure estimates_measure(const Form *form, const Derived *derived);

// Makes the mixture describe center + scale x its plain numbers. `center` may be NULL.
void estimates_rescale(Mixture *mixture, const double *center, const double *scale);
