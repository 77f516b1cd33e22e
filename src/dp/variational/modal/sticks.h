// The weights of a Pitman-Yor mixture, as a term of the EM loop. Its parameters are the clusters'
// fractions of the rows. They stand for the Dirichlet distribution that approximates the posterior
// of the sticks in use, whose expected log weights enter the E-step.
#pragma once

#include "dp/process/process.h"
#include "mixture/density/density.h"

typedef struct {
  Density density; // first, so that a term finds the rest
  double discount, rows;
} Sticks;

Sticks sticks_new(double discount, double rows);

// What the weights add to the bound, beyond the E-step's log-likelihood and process_log_tables.
double sticks_log_ratio(const Sticks *sticks, const double *fractions, int clusters);
