// A start's groups come in any order, and held values in one. This puts the two together.
#pragma once

#include "mixture/em/em.h"
#include "mixture/model/held.h"

typedef struct {
  const Held *held; // NULL unless the order matters
  int known_classes;
  Em *scout; // of the model with nothing held
  Mixture matched;
  int *picks;
} Matcher;

// Test arena->failed afterwards.
Matcher matcher_new(const Run *run, Arena *arena, const Problem *problem, const Model *model);

// Takes a few free steps from the start. If its groups then suit the held values better in another
// order, sets `matched` to a warm start in that order, and otherwise to NULL.
Status matcher_run(Run *run, Matcher *matcher, const Start *start, const Mixture **matched);
