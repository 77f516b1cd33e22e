// Splittable random streams: xoshiro256++ (Blackman and Vigna 2021), seeded through SplitMix64.
#pragma once

#include <gsl/gsl_rng.h>
#include <stddef.h>
#include <stdint.h>

// 2^64 over the golden ratio, which scatters the bits of a hash.
static const uint64_t GOLDEN_MULTIPLIER = 0x9e3779b97f4a7c15;

typedef struct {
  uint64_t state[4];
} Stream;

Stream stream_from_seed(uint64_t seed);

// The stream of the task with this identity. The parent is left as it is.
Stream stream_split(const Stream *parent, uint64_t identity);

// The stream as a generator for GSL's distributions. It draws from *stream and owns nothing.
gsl_rng stream_gsl(Stream *stream);

static inline uint64_t stream_rotate(uint64_t bits, int by) {
  return bits << by | bits >> (64 - by);
}

static inline uint64_t stream_bits(Stream *stream) {
  uint64_t *s = stream->state;
  uint64_t result = stream_rotate(s[0] + s[3], 23) + s[0];
  uint64_t shifted = s[1] << 17;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = stream_rotate(s[3], 45);
  return result;
}

// A new stream from the parent's next draw, for work that is done in a fixed order.
static inline Stream stream_next(Stream *parent) {
  return stream_from_seed(stream_bits(parent));
}

// Uniform on [0, 1).
static inline double stream_uniform(Stream *stream) {
  return (double)(stream_bits(stream) >> 11) * 0x1p-53;
}

// Uniform on 0 .. count - 1, with a bias below count / 2^64.
static inline size_t stream_below(Stream *stream, size_t count) {
  return (size_t)((unsigned __int128)stream_bits(stream) * count >> 64);
}

double stream_normal(Stream *stream);

// The logarithm of a uniform draw, which is finite.
double stream_log_uniform(Stream *stream);

// The logarithm of a Gamma(shape, 1) draw. It stays finite where the draw itself would underflow.
double stream_log_gamma(Stream *stream, double shape);

// Draws weights that sum to 1 from Dirichlet(alphas), however small those are. O(count).
void stream_dirichlet(Stream *stream, const double *alphas, size_t count, double *weights);

// An index drawn in proportion to its weight. `total` is their sum, and is positive.
size_t stream_choose(Stream *stream, const double *weights, size_t count, double total);
