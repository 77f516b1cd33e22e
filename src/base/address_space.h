// Working under a limit on the address space, as `ulimit -v` and many batch systems set.
//
// OpenBLAS maps a buffer for each call that runs beside another, keeps it for later calls, and
// tries for ever if the mapping fails. So under a limit the buffers are taken before the work
// starts.
#pragma once

#include <stdbool.h>

enum { BLAS_BUFFER_MEGABYTES = 128 }; // its BUFFER_SIZE on x86-64

// Whether OpenBLAS could map this many more buffers now.
bool address_space_fits_buffers(int count);

// Starts as many of the threads as the limit leaves room for, each with its buffer, and returns how
// many that is. It is 0 if not even one buffer fits. Without a limit it does nothing.
int address_space_secure_threads(int wanted);
