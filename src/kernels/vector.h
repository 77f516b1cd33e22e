// The widest vector of the instruction set that this file is being compiled for.
#pragma once

#include "base/unroll.h"
#include <sleef.h>
#include <stddef.h>
#include <stdint.h>

// On x86, SLEEF's functions are named with their instruction set: the plain names choose one by the
// CPU, and so round differently from one machine to the next.
#if defined(__AVX512F__)
#define LANES 8
#define vector_exp Sleef_expd8_u10avx512f
#define vector_log Sleef_logd8_u35avx512f
#elif defined(__AVX2__)
#define LANES 4
#define vector_exp Sleef_expd4_u10avx2
#define vector_log Sleef_logd4_u35avx2
#elif defined(__SSE2__)
#define LANES 2
#define vector_exp Sleef_expd2_u10sse2
#define vector_log Sleef_logd2_u35sse2
#else
#define LANES 2
#define vector_exp Sleef_expd2_u10
#define vector_log Sleef_logd2_u35
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
enum { REGISTERS = 32 };
#else
enum { REGISTERS = 16 };
#endif

// How many vectors of rows a kernel keeps in flight.
enum { ROW_SPAN = REGISTERS / 8 };

enum { CACHE_LINE = 64 };

// Stands for a value that has overflowed: finite, with room left to be summed and scaled.
static const double NEARLY_INFINITE = 1e300;

typedef double Vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(LANES * sizeof(double))));
typedef int32_t Labels __attribute__((vector_size(LANES * sizeof(int32_t)), aligned(4)));
typedef double UnalignedVector __attribute__((vector_size(sizeof(Vector)), aligned(8)));

// The lanes of a and then b, at the given places. GCC 11 lacks clang's form, and clang lacks GCC's.
#ifdef __clang__
#define shuffle(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define shuffle(a, b, ...) __builtin_shuffle(a, b, (Mask){__VA_ARGS__})
#endif

INLINE Vector load(const double *from) {
  return *(const UnalignedVector *)from;
}

INLINE void store(double *to, Vector value) {
  *(UnalignedVector *)to = value;
}

INLINE Vector load_nth(const double *from, size_t index) {
  return load(from + index * LANES);
}

INLINE void store_nth(double *to, size_t index, Vector value) {
  store(to + index * LANES, value);
}

// The first `count` lanes, which is at least 1 and may exceed LANES. The rest read as 0.
INLINE Vector load_some(const double *from, int count) {
  if (count >= LANES) return load(from);
#if LANES == 8
  return _mm512_maskz_loadu_pd((1U << count) - 1, from);
#elif LANES == 4
  return _mm256_maskload_pd(from, (__m256i)((Mask){0, 1, 2, 3} < count));
#else
  return (Vector){*from};
#endif
}

INLINE void store_some(double *to, int count, Vector value) {
  if (count >= LANES) {
    store(to, value);
    return;
  }
#if LANES == 8
  _mm512_mask_storeu_pd(to, (1U << count) - 1, value);
#else
  for_unrolled (int i = 0; i < LANES - 1; i++)
    if (i < count) to[i] = value[i];
#endif
}

INLINE void add_to(double *to, Vector value) {
  store(to, load(to) + value);
}

INLINE void add_to_some(double *to, int count, Vector value) {
  store_some(to, count, load_some(to, count) + value);
}

INLINE Vector splat(double value) {
  return value - (Vector){0};
}

INLINE Vector lane_numbers(void) {
  static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return load(numbers);
}

INLINE Vector blend(Mask condition, Vector yes, Vector no) {
  return (Vector)(((Mask)yes & condition) | ((Mask)no & ~condition));
}

// Either gives b where a is NaN.
INLINE Vector maximum(Vector a, Vector b) {
#if LANES == 8
  return _mm512_max_pd(a, b);
#else
  return blend(a > b, a, b);
#endif
}

INLINE Vector minimum(Vector a, Vector b) {
#if LANES == 8
  return _mm512_min_pd(a, b);
#else
  return blend(a < b, a, b);
#endif
}

// Bit k tells whether lane k of a is above that of b.
INLINE unsigned lanes_above(Vector a, Vector b) {
#if LANES == 8
  return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
#elif LANES == 4
  return _mm256_movemask_pd((Vector)(a > b));
#else
  Mask is_above = a > b;
  return (is_above[0] & 1) | (is_above[1] & 2);
#endif
}

enum { ALL_LANES = (1 << LANES) - 1 };

INLINE Vector square_root(Vector value) {
  for_unrolled (int i = 0; i < LANES; i++) value[i] = __builtin_sqrt(value[i]);
  return value;
}

INLINE double lane_sum(Vector value) {
#if LANES == 8
  value += shuffle(value, value, 4, 5, 6, 7, 0, 1, 2, 3);
  value += shuffle(value, value, 2, 3, 0, 1, 6, 7, 4, 5);
#elif LANES == 4
  value += shuffle(value, value, 2, 3, 0, 1);
#endif
  return value[0] + value[1];
}

// Every other lane of a, and then of b.
#if LANES == 8
#define even_lanes(a, b) shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14)
#define odd_lanes(a, b) shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15)
#elif LANES == 4
#define even_lanes(a, b) shuffle(a, b, 0, 2, 4, 6)
#define odd_lanes(a, b) shuffle(a, b, 1, 3, 5, 7)
#else
#define even_lanes(a, b) shuffle(a, b, 0, 2)
#define odd_lanes(a, b) shuffle(a, b, 1, 3)
#endif

// The sums of neighbouring lanes: those of a, then those of b.
INLINE Vector fold(Vector a, Vector b) {
  return even_lanes(a, b) + odd_lanes(a, b);
}

// Lane k is the sum of the lanes of values[k].
INLINE Vector lane_sums(const Vector v[LANES]) {
#if LANES == 8
  return fold(fold(fold(v[0], v[1]), fold(v[2], v[3])), fold(fold(v[4], v[5]), fold(v[6], v[7])));
#elif LANES == 4
  return fold(fold(v[0], v[1]), fold(v[2], v[3]));
#else
  return fold(v[0], v[1]);
#endif
}

// How many vectors add_lane_sums takes at once.
enum { SUM_SPAN = 4 };

typedef double Span __attribute__((vector_size(SUM_SPAN * sizeof(double)), aligned(8)));

// The sums of neighbouring lanes, of a and of b in turn. These shuffles are the cheapest.
INLINE Vector interleaved_sums(Vector a, Vector b) {
#if LANES == 8
  return shuffle(a, b, 0, 8, 2, 10, 4, 12, 6, 14) + shuffle(a, b, 1, 9, 3, 11, 5, 13, 7, 15);
#elif LANES == 4
  return shuffle(a, b, 0, 4, 2, 6) + shuffle(a, b, 1, 5, 3, 7);
#else
  return fold(a, b);
#endif
}

// Adds lane_sum(values[k]) to sums[k] for k < count. One set of shuffles serves them all.
INLINE void add_lane_sums(const Vector values[SUM_SPAN], int count, double *sums) {
  Vector a = interleaved_sums(values[0], values[1]), b = interleaved_sums(values[2], values[3]);
#if LANES == 8
  Vector both = shuffle(a, b, 0, 1, 8, 9, 4, 5, 12, 13) + shuffle(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  Span totals = _mm512_castpd512_pd256(both) + _mm512_extractf64x4_pd(both, 1);
#elif LANES == 4
  Span totals = shuffle(a, b, 0, 1, 4, 5) + shuffle(a, b, 2, 3, 6, 7);
#else
  Span totals = {a[0], a[1], b[0], b[1]};
#endif
  if (count == SUM_SPAN && LANES >= SUM_SPAN)
    *(Span *)sums += totals;
  else
    for_unrolled (int k = 0; k < count; k++) sums[k] += totals[k];
}
