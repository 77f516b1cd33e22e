// One task of a search: some starts for one cell, each racing the best before it.
#pragma once

#include "mixture/search/pool.h"
#include "mixture/search/record.h"

// A cell, and all cells equivalent to it.
typedef struct {
  Model model;
  Start initial;
  bool is_hint;
  bool is_open;  // it is estimable, and searched rather than run once
  bool is_fresh; // the last wave found it a new optimum
  double bic;
  bool is_contender; // its BIC is among the best, so it gets more starts
  const Pool *pool;
  Record best;
} Entry;

typedef enum {
  WAVE_POOL,       // on the sample, from the pool
  WAVE_NEIGHBOURS, // on the sample, from the fresh optima of similar models
  WAVE_CONTEST,    // the same, for the contenders alone
  WAVE_CARRY,      // on all rows, from the sample's optimum or the given start
  WAVE_NESTED,     // from a nested model's optimum, where that is higher
} WaveKind;

// All that a wave's tasks read.
typedef struct {
  WaveKind kind;
  const Problem *problem;
  const View *views; // NULL unless the problem is the sample
  const Entry *entries;
  size_t count;
  EmOptions options;
  int effort; // about how many starts a cell takes
  int heats;  // the tasks among which a cell's starts are dealt
  Stream stream;
} Wave;

// Whether the wave has any start for the entry.
bool race_is_due(const Wave *wave, const Entry *entry);

// Runs one heat of the entry's starts. `record` arrives as the one to beat.
Status race_run(Run *run, const Wave *wave, const Entry *entry, int heat, Record *record);
