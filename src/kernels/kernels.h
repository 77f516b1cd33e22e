// The vector kernels: written once, compiled for each instruction set, chosen once.
//
// Kernels work on tiles. A tile holds up to TILE_ROWS rows, column by column, with column j at
// tile + j * TILE_STRIDE; lanes run across rows. Its rows are padded to a multiple of TILE_PADDING.
#pragma once

#include "base/dataset.h"
#include <stdint.h>

enum {
  TILE_ROWS = 128,
  TILE_PADDING = 8,
  TILE_STRIDE = TILE_ROWS + TILE_PADDING, // not a power of two, or columns would share cache sets
};

static inline int tile_padded(int rows) {
  return (rows + TILE_PADDING - 1) / TILE_PADDING * TILE_PADDING;
}

typedef struct {
  const char *name;

  // Fills a tile with the standardized rows first .. first + rows - 1, and its padding with zeros.
  void (*load_tile)(const Dataset *data, size_t first, int rows, double *tile);
} Kernels;

// The variant that DPWB_ARCH names, or else the best one that this CPU runs.
const Kernels *kernels(void);

// The variants that this CPU runs, best first, ending in NULL.
const Kernels *const *kernels_supported(void);

// Fails if DPWB_ARCH names a variant that this CPU does not run.
Status kernels_check_choice(Run *run);
