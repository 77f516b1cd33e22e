// Settings that OpenBLAS and libgomp take only from the environment, while they load, before main
// could call setenv. The program answers their getenv instead, so its children inherit nothing.
#include "base/address_space.h"
#include <cblas.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An OpenBLAS built for OpenMP goes on to map a buffer for each of OpenMP's threads, or to hang.
static void check_room_to_load(void) {
  if (openblas_get_parallel() != OPENBLAS_OPENMP) return;
  if (address_space_fits_buffers(omp_get_max_threads())) return;
  fprintf(stderr,
          "dpwb: not enough memory: this OpenBLAS takes %d MB of address space for each of %d "
          "threads; raise ulimit -v, or lower OMP_NUM_THREADS\n",
          BLAS_BUFFER_MEGABYTES, omp_get_max_threads());
  _exit(EXIT_FAILURE);
}

__attribute__((visibility("default"))) char *getenv(const char *name) {
  // OpenBLAS would start a spinning thread on each core, and dpwb uses none of them.
  if (strcmp(name, "OPENBLAS_NUM_THREADS") == 0) {
    check_room_to_load();
    return "1";
  }
  char *value = secure_getenv(name);
  // An idle OpenMP thread would spin for milliseconds, on a core that another program needs.
  // This count spins for about as long as it takes to sleep and be woken.
  if (!value && strcmp(name, "GOMP_SPINCOUNT") == 0 && !secure_getenv("OMP_WAIT_POLICY"))
    return "1000";
  return value;
}
