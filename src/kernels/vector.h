// The widest vector of the instruction set that this file is being compiled for.
#pragma once

#include <sleef.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define LANES 8
#define vector_exp Sleef_expd8_u10avx512f
#define vector_log Sleef_logd8_u35avx512f
#elif defined(__AVX2__)
#define LANES 4
#define vector_exp Sleef_expd4_u10avx2
#define vector_log Sleef_logd4_u35avx2
#else
#define LANES 2
#define vector_exp Sleef_expd2_u10
#define vector_log Sleef_logd2_u35
#endif

// For helpers whose loop bounds are constants at each call, so that their arrays stay in registers.
#define INLINE static inline __attribute__((always_inline))

typedef double Vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(LANES * sizeof(double))));
typedef double UnalignedVector __attribute__((vector_size(sizeof(Vector)), aligned(8)));

INLINE Vector load(const double *from) {
  return *(const UnalignedVector *)from;
}

INLINE void store(double *to, Vector value) {
  *(UnalignedVector *)to = value;
}

INLINE Vector splat(double value) {
  return value - (Vector){0};
}

INLINE Vector blend(Mask condition, Vector yes, Vector no) {
  return (Vector)(((Mask)yes & condition) | ((Mask)no & ~condition));
}

INLINE Vector maximum(Vector a, Vector b) {
  return blend(a > b, a, b);
}

INLINE double lane_sum(Vector value) {
#if LANES == 8
  value += __builtin_shufflevector(value, value, 4, 5, 6, 7, 0, 1, 2, 3);
  value += __builtin_shufflevector(value, value, 2, 3, 0, 1, 6, 7, 4, 5);
#elif LANES == 4
  value += __builtin_shufflevector(value, value, 2, 3, 0, 1);
#endif
  return value[0] + value[1];
}
