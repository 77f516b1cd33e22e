// Climbs the bound for a given number of clusters, by the one EM loop. Each cluster keeps only the
// factors that pay.
#pragma once

#include "dp/variational/modal/bound.h"

// A mixture to climb from, or one that was reached.
typedef struct {
  Model model;
  Mixture mixture; // a start's may have other covariances, or no values at all
  double bound;    // minus infinity if the climb ended in a degenerate mixture
  bool converged;
} Candidate;

enum { MOST_RECORDS = 4096 };

// The passes that have raised the bound.
typedef struct {
  int passes; // all of them, kept or not
  int count;
  double clusters[MOST_RECORDS], bounds[MOST_RECORDS];
} Records;

typedef struct {
  const int32_t *labels; // which are held for the first step; or NULL
  Stream stream;         // for new factors
  double tolerance;
  int max_iterations;
  // With records the bound is found at each pass, and a climb that will not pass the bar ends.
  Records *records;
  double bar;
} Climb;

// Replaces the candidate by the one that it climbs to, which lives in `arena`.
Status ascent_climb(Run *run, Arena *arena, const Scope *scope, const Climb *climb,
                    Candidate *candidate);

// A candidate like this one, with so many clusters and factors, whose parameters are all 0. Test
// arena->failed afterwards.
Candidate candidate_blank(Arena *arena, const Candidate *like, int clusters, int factors);

// Of some of a candidate's clusters, whose weights then sum to 1. Test arena->failed afterwards.
Candidate candidate_pick(Arena *arena, const Candidate *from, const int *picks, int count);
