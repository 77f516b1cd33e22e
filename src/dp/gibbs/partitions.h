// Summaries of partitions drawn from a posterior.
#pragma once

#include "base/run.h"
#include <stddef.h>
#include <stdint.h>

typedef struct {
  size_t count, rows;
  const uint16_t *labels; // draw after draw; each uses every label from 0 to its largest
} Partitions;

// The labels that a local search finds to minimise the expected variation of information (Wade and
// Ghahramani 2018), over as many of the draws as a fixed budget allows. The search is that of
// Rastelli and Friel (2018), and costs O(rows x draws x groups) a round. Labels are below `groups`,
// and some may be unused.
Status partitions_estimate(Run *run, const Partitions *draws, int32_t *labels, int *groups);
