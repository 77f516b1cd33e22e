#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

extern const Kernels kernels_baseline, kernels_avx2, kernels_avx512;

enum { VARIANTS = 3 };

static const Kernels *supported[VARIANTS + 1];
static const Kernels *chosen;

static const char *wanted_name(void) {
  const char *name = getenv("DPWB_ARCH");
  return name && *name ? name : supported[0]->name;
}

__attribute__((constructor)) static void choose(void) {
  int count = 0;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    supported[count++] = &kernels_avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    supported[count++] = &kernels_avx2;
#endif
  supported[count++] = &kernels_baseline;
  chosen = supported[0];
  for (int i = 0; i < count; i++)
    if (strcmp(supported[i]->name, wanted_name()) == 0) chosen = supported[i];
}

const Kernels *kernels(void) {
  return chosen;
}

const Kernels *const *kernels_supported(void) {
  return supported;
}

Status kernels_check_choice(Run *run) {
  if (strcmp(chosen->name, wanted_name()) == 0) return STATUS_OK;
  return run_fail(run, STATUS_INVALID,
                  "DPWB_ARCH is \"%s\", but of baseline, avx2 and avx512 this CPU runs up to %s",
                  wanted_name(), chosen->name);
}
