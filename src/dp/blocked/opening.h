// What a complete row would be in a Gaussian cluster of its own. With factors, that cluster's
// strengths and the row's scores are auxiliary draws from their prior (Neal 2000, algorithm 8).
#pragma once

#include "dp/blocked/blocked.h"

// For each row of a batch.
typedef struct {
  // Of its numbers, with the parameters integrated out.
  _Alignas(64) double log_densities[TILE_ROWS];
  uint8_t strengths[TILE_ROWS][MOST_FACTORS];
  double scores[TILE_ROWS][MOST_FACTORS];
} Offers;

// A row that is alone is offered what it has. O(p + q) for each row.
void opening_offer(Chain *chain, const Batch *batch, Offers *offers);

// Appends the cluster that was offered at this position, still empty, and labels the row with it.
Status opening_accept(Run *run, Chain *chain, const Batch *batch, const Offers *offers,
                      int position);
