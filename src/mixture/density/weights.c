// The first term of every mixture: the chance of each component, the same for all rows.
#include "mixture/density/density.h"
#include <math.h>

// A weight that changes by this much has moved as far as a mean does by its column's deviation.
static const double WEIGHT_UNIT = 0.3;

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter parameters[] = {{.name = "weight", .extent = ONE_NUMBER}, {0}};
  return parameters;
}

static double count_parameters(const Term *term, const Model *model) {
  (void)model;
  return term->components - 1;
}

static bool prepare(TermPoint *point, double *log_constants) {
  for (int g = 0; g < point->term.components; g++) log_constants[g] += log(point->parameters[g]);
  return true;
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)stream;
  int groups = estimator->model->groups;
  for (int g = 0; g < groups; g++)
    to->coordinates[g] = warm_start ? mixture_weights(warm_start)[g] : 1.0 / groups;
}

static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  (void)estimator, (void)step;
  double total = 0;
  for (int g = 0; g < to->term.components; g++) total += from->tallies[g].count;
  for (int g = 0; g < to->term.components; g++) to->coordinates[g] = from->tallies[g].count / total;
}

static FitStatus realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                         TermPoint *point) {
  (void)estimator, (void)previous, (void)kind;
  double total = 0;
  for (int g = 0; g < point->term.components; g++) {
    if (!(point->coordinates[g] > 0)) return fit_flaw(FIT_EMPTIED);
    total += point->coordinates[g];
  }
  for (int g = 0; g < point->term.components; g++)
    point->parameters[g] = point->coordinates[g] / total;
  return FIT_SOUND;
}

static void find_units(const Estimator *estimator, const Term *term, double *units) {
  (void)estimator;
  for (int g = 0; g < term->components; g++) units[g] = WEIGHT_UNIT;
}

static FitStatus check_model(const Problem *problem, Model *model) {
  return model->groups > problem->distinct ? fit_flaw(FIT_TOO_MANY_GROUPS) : FIT_SOUND;
}

const Density weights_density = {
    .name = "weights",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .prepare = prepare,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .check_model = check_model,
};
