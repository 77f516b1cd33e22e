// A committee of classifiers: its posterior is the mean of theirs, each at its own temperature.
// Its members are chosen by their posteriors for held-out rows.
#pragma once

#include "base/run.h"
#include <stddef.h>
#include <stdint.h>

// More members predicted no better, and each makes a saved model larger.
enum { COMMITTEE_SEATS = 3, MOST_CLASSES = 1000 };

// A table of `logs` is rows x classes, and holds log(posterior / prior).
typedef struct {
  size_t rows;
  int classes;
  const double *priors;
  double doubt; // so much of every posterior is the prior, as no sample rules out a surprise
} Ballot;

// The logs of the classes, from the posteriors of their components.
void committee_sum_components(const Ballot *ballot, int components, const int32_t *class_of,
                              const double *posterior, double *logs);

// Adds share x the posterior whose likelihoods are raised to this power, an inverse temperature.
void committee_add_vote(const Ballot *ballot, const double *logs, double power, double share,
                        double *posterior);

// The first class with the largest posterior.
int32_t committee_label(int classes, const double *posterior);

typedef struct {
  Ballot ballot;
  const int32_t *truth;
  const double *weights;
  int folds;
  const size_t *starts; // the rows are in order of their folds; folds + 1 numbers
  int candidates;
  const double *const *logs; // of each candidate
} HeldOutVotes;

typedef struct {
  double *powers, *losses, *accuracies; // of each candidate; a loss is a mean of -log posterior
  int seats[COMMITTEE_SEATS];           // one candidate may take several
  // Zeroed by the caller. For each fold, that of a committee that was chosen without it.
  double *posterior;
} Election;

// O(candidates x rows x (classes + folds)).
Status committee_elect(Run *run, const HeldOutVotes *votes, Election *election);
