// Whether a model can be estimated, and whether a fit of it deserves a score.
#pragma once

#include <stdbool.h>

typedef enum {
  FIT_CONVERGED,
  FIT_NOT_CONVERGED,
  FIT_UNFINISHED, // a search has left it for later
  // Degenerate.
  FIT_EMPTIED,
  FIT_COLLAPSED,
  FIT_TOO_FEW_ROWS,
  FIT_THIN,        // far thinner than the others, on few rows
  FIT_ON_ROUNDING, // narrower than a column's rounding
  FIT_ON_HEAP,     // thin, about one frequent value
  FIT_ON_COPIES,   // of one row
  FIT_COINCIDING,  // with another group
  // Not estimable.
  FIT_TOO_MANY_GROUPS,
  FIT_TOO_MANY_FACTORS,
  FIT_TOO_LITTLE_DATA,
  FIT_UNIDENTIFIED,
  // A run that a search gave up, or has yet to make.
  FIT_OUTRUN,
} FitKind;

typedef struct {
  FitKind kind;
  int column;    // the one to blame, or -1
  double needed; // distinct rows, where there are too few
} FitStatus;

// What a check returns if it finds nothing wrong.
static const FitStatus FIT_SOUND = {.kind = FIT_CONVERGED, .column = -1};

static inline FitStatus fit_flaw(FitKind kind) {
  return (FitStatus){.kind = kind, .column = -1};
}

static inline FitStatus fit_flaw_in_column(FitKind kind, int column) {
  return (FitStatus){.kind = kind, .column = column};
}

static inline FitStatus fit_lacks_rows(FitKind kind, double needed) {
  return (FitStatus){.kind = kind, .column = -1, .needed = needed};
}

static inline bool fit_is_sound(FitStatus status) {
  return status.kind == FIT_CONVERGED;
}

static inline bool fit_has_score(FitStatus status) {
  return status.kind <= FIT_UNFINISHED;
}
