// Loops of a known length, written once.
#pragma once

// For helpers whose loop bounds are constants at each call, so that their arrays stay in registers.
#define INLINE static inline __attribute__((always_inline))
#define for_unrolled(...) _Pragma("GCC unroll 8") for (__VA_ARGS__)
