// Kernels that move rows into tiles.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"

static void load_tile(const Dataset *data, size_t first, int rows, double *tile) {
  for (int j = 0; j < data->columns; j++, tile += TILE_STRIDE) {
    const double *values = data->values[j] + first;
    double center = data->center[j], factor = 1 / data->scale[j];
    int i = 0;
    for (; i + LANES <= rows; i += LANES) store(tile + i, (load(values + i) - center) * factor);
    for (; i < tile_padded(rows); i++) tile[i] = i < rows ? (values[i] - center) * factor : 0;
  }
}
