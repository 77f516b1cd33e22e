// What the blocked sampler reports beside its partitions: draws of the mixture, and one estimate.
#pragma once

#include "dp/blocked/blocked.h"
#include "dp/model/estimate.h"

// Mixtures in a fixed run of numbers, which start as 0: each one's groups, and then its values.
typedef struct {
  double *values;
  size_t room, used;
} Shelf;

// The numbers that so many draws are allowed.
size_t shelf_room(Model model, size_t draws);

// Draws the mixture given the chain's state, and the rows' weights or NULL. Once one does not fit,
// no more are kept.
Status shelf_add_draw(Run *run, Shelf *shelf, Chain *chain, const double *weights);

// Copies the mixtures, and returns how many there are. Test arena->failed afterwards.
size_t shelf_read(Arena *arena, const double *values, Model model, Mixture *mixtures);

// Lets the tails, the gaps and the factors find their level at the chain's labels.
Status summary_settle(Run *run, Chain *chain);

// From the estimate's labels, which are below `groups`: does what estimate_finish does, and makes
// the mixture of the clusters' posterior means, given the rows as they are.
Status summary_make(Run *run, Arena *arena, const Setting *setting, const Prior *prior,
                    Stream stream, int groups, Estimate *estimate);
