// The rounds of a search. In one, every model that is due races some starts, all at once and
// reading only what the round before has left.
#pragma once

#include "mixture/search/race.h"

typedef struct {
  Run *run;
  Candidate *candidates;
  Round round; // the next one, whose candidates are these
  Stream stream;
  uint64_t next_stream; // the identity of the next round's part of the stream
  size_t sample_rows;
  int max_iterations; // of any round
  bool keeps_origins;
  bool is_thorough; // every model is a contender
} Rounds;

// An optimum without a score. Test arena->failed afterwards.
Optimum rounds_new_optimum(const Rounds *rounds, Arena *arena, const Form *form);

// Runs rounds of one kind, up to `most`, for as long as some model improves. `label` may be NULL.
Status rounds_run(Rounds *rounds, RoundKind kind, const char *label, int most);

// The same, until so many rounds in a row have improved nothing.
Status rounds_persist(Rounds *rounds, RoundKind kind, const char *label, int most, int patience);

// Has the next round take every optimum as new.
void rounds_renew(Rounds *rounds);

// Restarts each model that a nested one beats.
Status rounds_repair_nesting(Rounds *rounds);
