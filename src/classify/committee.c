#include "classify/committee.h"

#include "base/arena.h"
#include "kernels/kernels.h"
#include "parallel/threads.h"
#include <math.h>
#include <string.h>

// A power lies from 2^-10 to 1, and is found to within 3%. Above 1 it would claim more than the
// model does, on the strength of a few rows.
enum { LEAST_LOG2_POWER = -10, BISECTIONS = 7 };

enum { CHUNK = 2 * MOST_CLASSES };

void committee_sum_components(const Ballot *ballot, int components, const int32_t *class_of,
                              const double *posterior, double *logs) {
  double least = exp(LOWEST_LOG);
  for (size_t i = 0; i < ballot->rows; i++) {
    double *own = logs + i * ballot->classes;
    for (int g = 0; g < ballot->classes; g++) own[g] = least;
    for (int k = 0; k < components; k++) {
      double share = posterior[i * components + k];
      if (share > 0) own[class_of[k]] += share;
    }
    for (int g = 0; g < ballot->classes; g++) own[g] = log(own[g] / ballot->priors[g]);
  }
}

// The tempered posteriors of as many rows from `first` as a chunk holds. Returns how many.
static size_t temper(const Ballot *ballot, const double *logs, double power, size_t first,
                     double *chunk) {
  size_t classes = ballot->classes;
  size_t rows = ballot->rows - first < CHUNK / classes ? ballot->rows - first : CHUNK / classes;
  for (size_t k = 0; k < rows * classes; k++) chunk[k] = power * logs[first * classes + k];
  kernels()->exponentials((int)(rows * classes), chunk, chunk);
  for (double *row = chunk; row < chunk + rows * classes; row += classes) {
    double sum = 0;
    for (size_t g = 0; g < classes; g++) sum += ballot->priors[g] * row[g];
    double inverse = 1 / sum;
    for (size_t g = 0; g < classes; g++) row[g] *= ballot->priors[g] * inverse;
  }
  return rows;
}

void committee_add_vote(const Ballot *ballot, const double *logs, double power, double share,
                        double *posterior) {
  _Alignas(64) double chunk[CHUNK];
  size_t classes = ballot->classes;
  for (size_t first = 0; first < ballot->rows;) {
    size_t rows = temper(ballot, logs, power, first, chunk);
    for (size_t i = 0; i < rows; i++)
      for (size_t g = 0; g < classes; g++)
        posterior[(first + i) * classes + g] +=
            share *
            ((1 - ballot->doubt) * chunk[i * classes + g] + ballot->doubt * ballot->priors[g]);
    first += rows;
  }
}

int32_t committee_label(int classes, const double *posterior) {
  int32_t best = 0;
  for (int32_t g = 1; g < classes; g++)
    if (posterior[g] > posterior[best]) best = g;
  return best;
}

// The derivative of the loss by the power, in which it is convex.
static double loss_slope(const HeldOutVotes *votes, const double *logs, double power) {
  _Alignas(64) double chunk[CHUNK];
  size_t classes = votes->ballot.classes;
  double slope = 0;
  for (size_t first = 0; first < votes->ballot.rows;) {
    size_t rows = temper(&votes->ballot, logs, power, first, chunk);
    for (size_t i = 0; i < rows; i++) {
      const double *own = logs + (first + i) * classes;
      double excess = -own[votes->truth[first + i]];
      for (size_t g = 0; g < classes; g++) excess += chunk[i * classes + g] * own[g];
      slope += votes->weights[first + i] * excess;
    }
    first += rows;
  }
  return slope;
}

static double fit_power(const HeldOutVotes *votes, const double *logs) {
  if (loss_slope(votes, logs, 1) <= 0) return 1;
  double low = LEAST_LOG2_POWER, high = 0;
  for (int step = 0; step < BISECTIONS; step++) {
    double middle = (low + high) / 2;
    if (loss_slope(votes, logs, exp2(middle)) > 0)
      high = middle;
    else
      low = middle;
  }
  return exp2((low + high) / 2);
}

typedef struct {
  const HeldOutVotes *votes;
  Election *election;
  size_t rows;
  double *chances; // candidates x rows: the tempered posterior of each row's true class
  double *work;    // for each thread, a posterior or three numbers a row
  size_t work_size;
} Count;

static Status score_candidate(Run *run, void *context, size_t c, int worker) {
  (void)run;
  const Count *count = context;
  const HeldOutVotes *votes = count->votes;
  int classes = votes->ballot.classes;
  double *posterior = count->work + worker * count->work_size;
  memset(posterior, 0, count->work_size * sizeof *posterior);
  double power = fit_power(votes, votes->logs[c]);
  committee_add_vote(&votes->ballot, votes->logs[c], power, 1, posterior);
  double total = 0, loss = 0, right = 0;
  for (size_t i = 0; i < votes->ballot.rows; i++) {
    double chance = posterior[i * classes + votes->truth[i]];
    count->chances[c * count->rows + i] = chance;
    total += votes->weights[i];
    loss -= votes->weights[i] * log(chance);
    if (committee_label(classes, posterior + i * classes) == votes->truth[i])
      right += votes->weights[i];
  }
  count->election->powers[c] = power;
  count->election->losses[c] = loss / total;
  count->election->accuracies[c] = right / total;
  return STATUS_OK;
}

// The candidate whose chances, added to those of the seated, give the highest weighted log sum.
static int best_addition(const Count *count, const double *weights, const double *seated,
                         double *sums) {
  double highest = -INFINITY;
  int best = 0;
  for (int c = 0; c < count->votes->candidates; c++) {
    const double *chances = count->chances + c * count->rows;
    for (size_t i = 0; i < count->rows; i++) sums[i] = seated[i] + chances[i];
    kernels()->logarithms((int)count->rows, sums, sums);
    double score = kernels()->dot((int)count->rows, weights, sums);
    if (score <= highest) continue;
    highest = score;
    best = c;
  }
  return best;
}

// Fills the seats one by one, by all rows but those from `first` to `end`.
static void fill_seats(const Count *count, size_t first, size_t end, double *work, int *seats) {
  double *weights = work, *seated = work + count->rows, *sums = work + 2 * count->rows;
  memset(work, 0, count->work_size * sizeof *work);
  for (size_t i = 0; i < count->votes->ballot.rows; i++)
    weights[i] = i >= first && i < end ? 0 : count->votes->weights[i];
  for (int s = 0; s < COMMITTEE_SEATS; s++) {
    seats[s] = best_addition(count, weights, seated, sums);
    for (size_t i = 0; i < count->rows; i++)
      seated[i] += count->chances[seats[s] * count->rows + i];
  }
}

static Status vote_on_fold(Run *run, void *context, size_t fold, int worker) {
  (void)run;
  const Count *count = context;
  const HeldOutVotes *votes = count->votes;
  size_t first = votes->starts[fold], end = votes->starts[fold + 1];
  int seats[COMMITTEE_SEATS];
  fill_seats(count, first, end, count->work + worker * count->work_size, seats);
  Ballot ballot = votes->ballot;
  ballot.rows = end - first;
  size_t offset = first * ballot.classes;
  for (int s = 0; s < COMMITTEE_SEATS; s++)
    committee_add_vote(&ballot, votes->logs[seats[s]] + offset, count->election->powers[seats[s]],
                       1.0 / COMMITTEE_SEATS, count->election->posterior + offset);
  return STATUS_OK;
}

// docs/methods.md: Classification.
Status committee_elect(Run *run, const HeldOutVotes *votes, Election *election) {
  SCOPED Arena arena = {0};
  Count count = {.votes = votes, .election = election};
  count.rows = votes->ballot.rows;
  count.work_size = count.rows * (votes->ballot.classes > 3 ? votes->ballot.classes : 3);
  count.chances = arena_doubles(&arena, votes->candidates * count.rows);
  count.work = arena_doubles(&arena, run->threads * count.work_size);
  if (arena.failed) return run_out_of_memory(run);
  Status status = parallel_for(run, NULL, votes->candidates, score_candidate, &count);
  if (status != STATUS_OK) return status;
  fill_seats(&count, 0, 0, count.work, election->seats);
  return parallel_for(run, NULL, votes->folds, vote_on_fold, &count);
}
