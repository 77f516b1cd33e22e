#include "numeric/stream.h"

#include <float.h>
#include <gsl/gsl_randist.h>
#include <math.h>

static uint64_t split_mix(uint64_t *counter) {
  *counter += GOLDEN_MULTIPLIER;
  uint64_t bits = *counter;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

Stream stream_from_seed(uint64_t seed) {
  Stream stream;
  for (int i = 0; i < 4; i++) stream.state[i] = split_mix(&seed);
  return stream;
}

Stream stream_split(const Stream *parent, uint64_t identity) {
  uint64_t seed = split_mix(&identity);
  for (int i = 0; i < 4; i++) {
    seed ^= parent->state[i];
    seed = split_mix(&seed);
  }
  return stream_from_seed(seed);
}

static void set_seed(void *state, unsigned long seed) {
  *(Stream *)state = stream_from_seed(seed);
}

static unsigned long next_integer(void *state) {
  return stream_bits(state) >> 32;
}

static double next_uniform(void *state) {
  return stream_uniform(state);
}

gsl_rng stream_gsl(Stream *stream) {
  static const gsl_rng_type type = {
      .name = "xoshiro256++",
      .max = UINT32_MAX,
      .min = 0,
      .size = sizeof(Stream),
      .set = set_seed,
      .get = next_integer,
      .get_double = next_uniform,
  };
  return (gsl_rng){.type = &type, .state = stream};
}

double stream_log_uniform(Stream *stream) {
  return log(1 - stream_uniform(stream));
}

double stream_normal(Stream *stream) {
  gsl_rng generator = stream_gsl(stream);
  return gsl_ran_gaussian_ziggurat(&generator, 1);
}

double stream_log_gamma(Stream *stream, double shape) {
  gsl_rng generator = stream_gsl(stream);
  if (shape >= 1) return log(gsl_ran_gamma(&generator, shape, 1));
  double boosted = log(gsl_ran_gamma(&generator, shape + 1, 1));
  return fmax(boosted + log(gsl_rng_uniform_pos(&generator)) / shape, -DBL_MAX);
}

void stream_dirichlet(Stream *stream, const double *alphas, size_t count, double *weights) {
  double largest = -INFINITY, total = 0;
  for (size_t i = 0; i < count; i++) {
    weights[i] = stream_log_gamma(stream, alphas[i]);
    largest = fmax(largest, weights[i]);
  }
  for (size_t i = 0; i < count; i++) {
    weights[i] = exp(weights[i] - largest);
    total += weights[i];
  }
  for (size_t i = 0; i < count; i++) weights[i] /= total;
}

size_t stream_choose(Stream *stream, const double *weights, size_t count, double total) {
  double rest = stream_uniform(stream) * total;
  size_t last_possible = 0;
  for (size_t i = 0; i < count; i++) {
    if (rest < weights[i]) return i;
    rest -= weights[i];
    if (weights[i] > 0) last_possible = i;
  }
  return last_possible;
}
