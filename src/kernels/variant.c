// One variant of the kernels. The build compiles this file once for each instruction set.
#include "kernels/tile.h"

const Kernels VARIANT = {
    .name = VARIANT_NAME,
    .load_tile = load_tile,
};
