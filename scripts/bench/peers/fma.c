// One core's peak rate of multiply-adds, on its widest vectors. See ../peers.lua for the protocol.
#include <stdio.h>
#include <time.h>

#if defined __AVX512F__
enum { LANES = 8, CHAINS = 24 };
#elif defined __AVX__
enum { LANES = 4, CHAINS = 12 };
#elif defined __aarch64__
enum { LANES = 2, CHAINS = 24 };
#else
enum { LANES = 2, CHAINS = 12 };
#endif
enum { STEPS = 10000000, RUNS = 10 };

typedef double Vector __attribute__((vector_size(LANES * sizeof(double))));

// Volatile, so that the compiler can neither fold the work nor drop it.
static volatile double factor = 0.999, term = 0.001, sink;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Enough independent chains to fill the pipelines, and few enough to stay in registers.
static double flops_a_second(void) {
  Vector zero = {0}, a = zero + factor, b = zero + term, chains[CHAINS];
  for (int k = 0; k < CHAINS; k++) chains[k] = zero + k * term;
  double start = now();
  for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 24
    for (int k = 0; k < CHAINS; k++) chains[k] = chains[k] * a + b;
  for (int k = 0; k < CHAINS; k++) zero += chains[k];
  for (int lane = 0; lane < LANES; lane++) sink = zero[lane];
  return 2.0 * LANES * CHAINS * STEPS / (now() - start);
}

int main(void) {
  double best = 0;
  for (int run = 0; run < RUNS; run++) {
    double rate = flops_a_second();
    if (rate > best) best = rate;
  }
  printf("@version %d-bit\n@gigaflops %g\n", 64 * LANES, best / 1e9);
}
