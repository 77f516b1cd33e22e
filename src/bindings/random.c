// dpwb.native.random: draws from GSL's distributions. Argument 1 is the options table.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include <gsl/gsl_randist.h>
#include <math.h>

enum { POLL_INTERVAL = 1 << 16 }; // draws: about a millisecond

typedef double (*Draw)(Stream *stream, double first, double second);

static double uniform(Stream *stream, double low, double high) {
  double fraction = stream_uniform(stream);
  double value = low * (1 - fraction) + high * fraction;
  return value >= low && value < high ? value : low;
}

static double normal(Stream *stream, double mean, double sd) {
  return mean + sd * stream_normal(stream);
}

static double student(Stream *stream, double df, double unused) {
  (void)unused;
  double log_scale = (log(df / 2) - stream_log_gamma(stream, df / 2)) / 2;
  return stream_normal(stream) * exp(log_scale);
}

static double gamma_draw(Stream *stream, double shape, double scale) {
  gsl_rng generator = stream_gsl(stream);
  return gsl_ran_gamma(&generator, shape, scale);
}

static double beta(Stream *stream, double a, double b) {
  double weights[2];
  stream_dirichlet(stream, (double[]){a, b}, 2, weights);
  return weights[0];
}

static int draw(lua_State *L) {
  static const char *const names[] = {"uniform", "normal", "t", "gamma", "beta", NULL};
  static const Draw draws[] = {uniform, normal, student, gamma_draw, beta};
  Draw chosen = draws[luaL_checkoption(L, 2, NULL, names)];
  double first = luaL_checknumber(L, 3), second = luaL_optnumber(L, 4, 0);
  lua_Integer count = field_integer(L, 1, "count", -1);
  Stream stream = session_making_stream(L, 1);
  if (count < 0) {
    lua_pushnumber(L, chosen(&stream, first, second));
    return 1;
  }
  double *values = sequence_push_numbers(L, count);
  for (lua_Integer i = 0; i < count; i++) {
    values[i] = chosen(&stream, first, second);
    if (i % POLL_INTERVAL == 0) binding_check(L, run_poll(session_run(L)));
  }
  return 1;
}

static int dirichlet(lua_State *L) {
  size_t width = 0, count = field_integer(L, 1, "count", 1);
  const double *alphas = sequence_numbers(L, 2, &width);
  Stream stream = session_making_stream(L, 1);
  double *rows = matrix_push(L, count, width);
  for (size_t i = 0; i < count; i++) {
    stream_dirichlet(&stream, alphas, width, rows + i * width);
    binding_check(L, run_poll(session_run(L)));
  }
  return 1;
}

// Fisher-Yates, inside out.
static int permutation(lua_State *L) {
  size_t count = luaL_checkinteger(L, 2);
  Stream stream = session_making_stream(L, 1);
  double *order = sequence_push_whole_numbers(L, count);
  for (size_t i = 0; i < count; i++) {
    size_t other = stream_below(&stream, i + 1);
    order[i] = other < i ? order[other] : 0;
    order[other] = (double)i + 1;
  }
  return 1;
}

int open_random(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"draw", draw}, {"dirichlet", dirichlet}, {"permutation", permutation}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
