// The same bits from the C library. On x86 it picks its exp, log, pow and sin by the CPU, and those
// for fused multiply-add round differently. The baseline kernels must agree with CPUs that lack it.
#include "host/host.h"
#include "kernels/kernels.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define WITHOUT_FMA "glibc.cpu.hwcaps=-FMA,-FMA4"

static bool has_fma(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma") || __builtin_cpu_supports("fma4");
#else
  return false;
#endif
}

// The loader reads the setting before any code of the program runs, hence the second start.
void arithmetic_match_kernels(char **argv) {
  if (strcmp(kernels()->name, "baseline") != 0 || !has_fma()) return;
  const char *before = getenv("GLIBC_TUNABLES");
  if (before && strstr(before, WITHOUT_FMA)) return;
  char *tunables = NULL;
  if (asprintf(&tunables, "%s%s" WITHOUT_FMA, before ? before : "", before ? ":" : "") >= 0) {
    setenv("GLIBC_TUNABLES", tunables, true);
    execv((const char *)getauxval(AT_EXECFN), argv);
  }
  perror("dpwb: cannot start again with the baseline's arithmetic");
  exit(EXIT_FAILURE);
}
