// A conjugate prior, as rows that every group has beside its own.
#pragma once

typedef struct {
  double rows;      // how many
  double shrinkage; // and how many lie at the data's mean, for the group's mean alone
  // For each plain number, in the data's order and as the analysis sees it.
  const double *variance; // of those rows about the group's mean
  const double *blur;     // the variance that each real cell is taken to have; mostly 0
} ConjugatePrior;
