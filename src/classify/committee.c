#include "classify/committee.h"

#include "base/arena.h"
#include "kernels/kernels.h"
#include "parallel/threads.h"
#include <math.h>
#include <string.h>

// A power lies from 2^-10 to 1, and is found to within 3%. Above 1 it would claim more than the
// model does, on the strength of a few rows.
enum { LEAST_LOG2_POWER = -10, BISECTIONS = 7 };

// Among more rows than this, no fold has a noticeable say in the powers.
enum { MOST_ROWS_FOR_REFITS = 300 };

// A candidate must be this much likelier, in logs, than an earlier and simpler one. Where all
// predict perfectly, the most overconfident would otherwise win.
static const double LEAST_GAIN = 0.25;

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
static double loss_slope(const HeldOutVotes *votes, const double *weights, const double *logs,
                         double power) {
  _Alignas(64) double chunk[CHUNK];
  size_t classes = votes->ballot.classes;
  double slope = 0;
  for (size_t first = 0; first < votes->ballot.rows;) {
    size_t rows = temper(&votes->ballot, logs, power, first, chunk);
    for (size_t i = 0; i < rows; i++) {
      const double *own = logs + (first + i) * classes;
      double excess = -own[votes->truth[first + i]];
      for (size_t g = 0; g < classes; g++) excess += chunk[i * classes + g] * own[g];
      slope += weights[first + i] * excess;
    }
    first += rows;
  }
  return slope;
}

static double fit_power(const HeldOutVotes *votes, const double *weights, const double *logs) {
  if (loss_slope(votes, weights, logs, 1) <= 0) return 1;
  double low = LEAST_LOG2_POWER, high = 0;
  for (int step = 0; step < BISECTIONS; step++) {
    double middle = (low + high) / 2;
    if (loss_slope(votes, weights, logs, exp2(middle)) > 0)
      high = middle;
    else
      low = middle;
  }
  return exp2((low + high) / 2);
}

// The state of one choice, which goes by the rows that have a weight.
typedef struct {
  const HeldOutVotes *votes;
  double *weights;
  double *powers;
  double *chances;    // candidates x rows: the tempered posterior of each row's true class
  double *rights;     // for each candidate, the weight of the rows that it labels rightly
  double *posteriors; // one for each thread
  double *seated, *sums;
} Choice;

static Status temper_candidate(Run *run, void *context, size_t c, int worker) {
  (void)run;
  const Choice *choice = context;
  const HeldOutVotes *votes = choice->votes;
  size_t rows = votes->ballot.rows;
  int classes = votes->ballot.classes;
  double *posterior = choice->posteriors + worker * rows * classes;
  memset(posterior, 0, rows * classes * sizeof *posterior);
  choice->powers[c] = fit_power(votes, choice->weights, votes->logs[c]);
  committee_add_vote(&votes->ballot, votes->logs[c], choice->powers[c], 1, posterior);
  choice->rights[c] = 0;
  for (size_t i = 0; i < rows; i++) {
    const double *own = posterior + i * classes;
    choice->chances[c * rows + i] = own[votes->truth[i]];
    if (committee_label(classes, own) == votes->truth[i]) choice->rights[c] += choice->weights[i];
  }
  return STATUS_OK;
}

// The weighted sum of the logs of a candidate's chances, added to those of the seated.
static double score_with(const Choice *choice, int candidate) {
  size_t rows = choice->votes->ballot.rows;
  const double *chances = choice->chances + candidate * rows;
  for (size_t i = 0; i < rows; i++) choice->sums[i] = choice->seated[i] + chances[i];
  kernels()->logarithms((int)rows, choice->sums, choice->sums);
  return kernels()->dot((int)rows, choice->weights, choice->sums);
}

// The first candidate that comes close to the best.
static int best_addition(const Choice *choice, double *scores) {
  double highest = -INFINITY;
  for (int c = 0; c < choice->votes->candidates; c++) {
    scores[c] = score_with(choice, c);
    highest = fmax(highest, scores[c]);
  }
  int first = 0;
  while (scores[first] < highest - LEAST_GAIN) first++;
  return first;
}

static void fill_seats(const Choice *choice, double *scores, int *seats) {
  size_t rows = choice->votes->ballot.rows;
  for (int s = 0; s < COMMITTEE_SEATS; s++) {
    seats[s] = best_addition(choice, scores);
    for (size_t i = 0; i < rows; i++) choice->seated[i] += choice->chances[seats[s] * rows + i];
  }
  memset(choice->seated, 0, rows * sizeof *choice->seated);
}

static void report_candidates(const Choice *choice, Election *election) {
  double total = 0;
  for (size_t i = 0; i < choice->votes->ballot.rows; i++) total += choice->weights[i];
  for (int c = 0; c < choice->votes->candidates; c++) {
    election->powers[c] = choice->powers[c];
    election->losses[c] = -score_with(choice, c) / total;
    election->accuracies[c] = choice->rights[c] / total;
  }
}

// Chooses without a fold, and has that committee vote on it.
static Status vote_on_fold(Run *run, Choice *choice, int fold, double *scores, double *posterior) {
  const HeldOutVotes *votes = choice->votes;
  Ballot ballot = votes->ballot;
  size_t first = votes->starts[fold];
  ballot.rows = votes->starts[fold + 1] - first;
  memcpy(choice->weights, votes->weights, votes->ballot.rows * sizeof *votes->weights);
  memset(choice->weights + first, 0, ballot.rows * sizeof *votes->weights);
  if (votes->ballot.rows <= MOST_ROWS_FOR_REFITS) {
    Status status = parallel_for(run, NULL, votes->candidates, temper_candidate, choice);
    if (status != STATUS_OK) return status;
  }
  int seats[COMMITTEE_SEATS];
  fill_seats(choice, scores, seats);
  size_t offset = first * ballot.classes;
  for (int s = 0; s < COMMITTEE_SEATS; s++)
    committee_add_vote(&ballot, votes->logs[seats[s]] + offset, choice->powers[seats[s]],
                       1.0 / COMMITTEE_SEATS, posterior + offset);
  return run_poll(run);
}

// docs/methods.md: Classification.
Status committee_elect(Run *run, const HeldOutVotes *votes, Election *election) {
  SCOPED Arena arena = {0};
  size_t rows = votes->ballot.rows;
  Choice choice = {.votes = votes,
                   .weights = arena_doubles(&arena, rows),
                   .powers = arena_doubles(&arena, votes->candidates),
                   .chances = arena_doubles(&arena, votes->candidates * rows),
                   .rights = arena_doubles(&arena, votes->candidates),
                   .posteriors = arena_doubles(&arena, run->threads * rows * votes->ballot.classes),
                   .seated = arena_doubles(&arena, rows),
                   .sums = arena_doubles(&arena, rows)};
  double *scores = arena_doubles(&arena, votes->candidates);
  if (arena.failed) return run_out_of_memory(run);
  memcpy(choice.weights, votes->weights, rows * sizeof *votes->weights);
  Status status = parallel_for(run, NULL, votes->candidates, temper_candidate, &choice);
  if (status != STATUS_OK) return status;
  report_candidates(&choice, election);
  fill_seats(&choice, scores, election->seats);
  for (int fold = 0; fold < votes->folds && status == STATUS_OK; fold++)
    status = vote_on_fold(run, &choice, fold, scores, election->posterior);
  return status;
}
