// The library's own OpenBLAS would start a spinning thread on each core as it loads, and dpwb uses
// none of them. The linker sends the getenv of that copy here, so the environment stays as it is.
#include <stdlib.h>
#include <string.h>

char *private_getenv(const char *name) __asm__("__wrap_getenv");

char *private_getenv(const char *name) {
  return strcmp(name, "OPENBLAS_NUM_THREADS") == 0 ? "1" : secure_getenv(name);
}
