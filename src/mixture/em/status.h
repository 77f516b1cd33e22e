// Whether a model can be estimated, and whether a fit of it deserves a score.
#pragma once

#include "mixture/covariance/structure.h"

typedef enum {
  VERDICT_CONVERGED,
  VERDICT_NOT_CONVERGED,
  // Degenerate.
  VERDICT_EMPTIED,
  VERDICT_COLLAPSED,
  VERDICT_TOO_FEW_ROWS,
  VERDICT_ON_TIES,
  // Not estimable.
  VERDICT_TOO_MANY_GROUPS,
  VERDICT_TOO_MANY_FACTORS,
  VERDICT_TOO_LITTLE_DATA,
  VERDICT_DEPENDENT_COLUMN,
  // A run that a search gave up, or has yet to make.
  VERDICT_OUTRUN,
} VerdictKind;

typedef struct {
  VerdictKind kind;
  int column;    // the one to blame, or -1
  double needed; // distinct rows, where there are too few
} Verdict;

static inline bool verdict_has_score(Verdict verdict) {
  return verdict.kind <= VERDICT_NOT_CONVERGED;
}

// Each of these returns VERDICT_CONVERGED if it finds nothing wrong. None depends on units.

// Before any fitting.
Verdict verdict_on_model(const Problem *problem, const Model *model);
// Before each pass: has a covariance reached the limit of the arithmetic?
Verdict verdict_on_components(const Problem *problem, const Components *components);
// After each pass.
Verdict verdict_on_counts(const Statistics *statistics);
// At the end of a run: is this maximum spurious?
Verdict verdict_on_maximum(const Workspace *space, const Point *point);
