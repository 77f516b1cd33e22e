// Settings that OpenBLAS and libgomp take only from the environment, while they load, before main
// could call setenv. The program answers their getenv instead, so its children inherit nothing.
#include <stdlib.h>
#include <string.h>

__attribute__((visibility("default"))) char *getenv(const char *name) {
  // OpenBLAS would start a spinning thread on each core, and dpwb uses none of them.
  if (strcmp(name, "OPENBLAS_NUM_THREADS") == 0) return "1";
  char *value = secure_getenv(name);
  // An idle OpenMP thread would spin for milliseconds, on a core that another program needs.
  // This count spins for about as long as it takes to sleep and be woken.
  if (!value && strcmp(name, "GOMP_SPINCOUNT") == 0 && !secure_getenv("OMP_WAIT_POLICY"))
    return "1000";
  return value;
}
