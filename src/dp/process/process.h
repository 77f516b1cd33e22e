// The Pitman-Yor process, of which the Dirichlet process is the case without a discount
// (Pitman and Yor 1997).
#pragma once

#include "base/run.h"
#include "numeric/stream.h"

typedef struct {
  double alpha;    // above -discount
  double discount; // in [0, 1)
} Process;

// The weight of a new table, beside size - discount for each of those that are open.
static inline double process_opening(Process process, double tables) {
  return process.alpha + tables * process.discount;
}

// Seats the customers of a Chinese restaurant: labels[i] is a table, and the tables are numbered
// from 0 as they open. O(1) a customer.
Status process_seat(Run *run, Process process, Stream *stream, size_t customers, int32_t *labels,
                    int32_t *tables);

// Breaks `count` weights off a stick of length 1, and gives what is left of it. O(1) a weight.
Status process_break_stick(Run *run, Process process, Stream *stream, size_t count, double *weights,
                           double *remainder);

// The log probability of a partition of `customers` into `tables`, but for the factor of each
// table's own size, which is process_log_table. O(tables).
double process_log_tables(Process process, double customers, int tables);
double process_log_table(double discount, double size);

// Alpha's prior where it is learned: a gamma distribution.
static const double ALPHA_SHAPE = 2, ALPHA_RATE = 4;

// One Gibbs update of alpha given a partition, by the auxiliary variables of Escobar and West
// (1995) and of Teh (2006). Without a stream they and alpha take their expectations. O(tables).
double process_update_alpha(Process process, double customers, int tables, Stream *stream);

// The log density of log alpha under its prior, but for a constant.
double process_log_alpha_prior(double alpha);
