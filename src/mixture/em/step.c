#include "mixture/em/step.h"

#include "mixture/density/tails.h"
#include <math.h>
#include <string.h>

Stepper stepper_new(const Run *run, Arena *arena, const Problem *problem, const Model *model) {
  int p = problem->rows.data.columns;
  const Structure *structure =
      model->structure == STRUCTURE_FACTOR ? &factor_structure : &eigen_structure;
  return (Stepper){structure,
                   {problem, *model, arena_doubles(arena, structure->work_size(model, p))},
                   pass_new(run, arena, &problem->rows, model_form(model, p)),
                   arena_doubles(arena, model->groups)};
}

Point point_new(Arena *arena, const Stepper *stepper) {
  const Rows *rows = &stepper->space.problem->rows;
  const Model *model = &stepper->space.model;
  Form form = model_form(model, rows->data.columns);
  return (Point){mixture_new(arena, form),
                 arena_doubles(arena, stepper->structure->memory_size(model, form.columns)),
                 mixture_new(arena, form), components_new(arena, form, rows_have_missing(rows)),
                 statistics_new(arena, rows, form)};
}

static Mixture neutral_mixture(const Problem *problem, int groups, double *values) {
  int p = problem->rows.data.columns;
  Mixture neutral = mixture_in((Form){.groups = groups, .columns = p}, values);
  for (int g = 0; g < groups; g++) {
    neutral.weights[g] = 1.0 / groups;
    memset(mixture_mean(&neutral, g), 0, p * sizeof(double));
    memcpy(mixture_spread(&neutral, g), problem->variance, p * sizeof(double));
  }
  return neutral;
}

static void adopt_tails(const Model *model, const Mixture *donor, double *log_df) {
  double pooled = 0;
  for (int g = 0; g < model->groups; g++) {
    log_df[g] = model->tails ? log(donor->form.is_t ? donor->df[g] : FIRST_DF) : 0;
    pooled += donor->weights[g] * log_df[g];
  }
  for (int g = 0; g < model->groups && model->tails == LEVEL_SHARED; g++) log_df[g] = pooled;
}

void step_adopt(const Stepper *stepper, const Mixture *donor, Stream *stream, Point *to) {
  const Workspace *space = &stepper->space;
  size_t groups = space->model.groups;
  Mixture neutral;
  if (!donor) {
    neutral = neutral_mixture(space->problem, space->model.groups, to->mixture.weights);
    donor = &neutral;
  }
  memcpy(to->coordinates.weights, donor->weights, groups * sizeof(double));
  memcpy(to->coordinates.means, donor->means, groups * donor->form.columns * sizeof(double));
  adopt_tails(&space->model, donor, to->coordinates.df);
  stepper->structure->adopt(space, donor, stream, &to->coordinates);
}

static void move_centers(const Point *from, Mixture *to) {
  Form form = to->form;
  double total = 0;
  for (int g = 0; g < form.groups; g++) total += statistics_count(&from->statistics, g);
  for (int g = 0; g < form.groups; g++) {
    const double *step = statistics_of(&from->statistics, g).sums;
    to->weights[g] = statistics_count(&from->statistics, g) / total;
    for (int j = 0; j < form.columns; j++) mixture_mean(to, g)[j] += step[j];
  }
}

static void bound_tails(const Stepper *stepper, double *log_df) {
  for (int g = 0; g < stepper->space.model.groups; g++)
    log_df[g] = fmin(fmax(log_df[g], log(stepper->least_df[g])), log(MOST_DF));
}

void step_from(const Stepper *stepper, const Point *from, Step step, Moves moves, Point *to) {
  const Model *model = &stepper->space.model;
  mixture_copy(&to->coordinates, &from->coordinates);
  if (moves & MOVE_CENTERS) move_centers(from, &to->coordinates);
  if (moves & MOVE_TAILS && model->tails) {
    tails_update(model, from, step, to->coordinates.df);
    bound_tails(stepper, to->coordinates.df);
  }
  if (moves & MOVE_SPREADS)
    stepper->structure->update(&stepper->space, from, step, &to->coordinates);
}

Verdict step_realize(const Stepper *stepper, const Point *previous, Step step, Point *point) {
  Mixture *mixture = &point->mixture, *coordinates = &point->coordinates;
  Form form = mixture->form;
  double total = 0;
  for (int g = 0; g < form.groups; g++) {
    if (!(coordinates->weights[g] > 0)) return (Verdict){VERDICT_EMPTIED, -1, 0};
    total += coordinates->weights[g];
  }
  if (form.is_t) bound_tails(stepper, coordinates->df);
  for (int g = 0; g < form.groups; g++) {
    mixture->weights[g] = coordinates->weights[g] / total;
    if (form.is_t) mixture->df[g] = fmin(fmax(exp(coordinates->df[g]), LEAST_DF), MOST_DF);
  }
  memcpy(mixture->means, coordinates->means, (size_t)form.groups * form.columns * sizeof(double));
  stepper->structure->realize(&stepper->space, previous, step, point);
  if (components_prepare(&point->components, mixture) >= 0)
    return (Verdict){VERDICT_COLLAPSED, -1, 0};
  return verdict_on_components(stepper->space.problem, &point->components);
}

// Turns sums into the mean's step, and moments into those of one row about the new mean.
static void center(Form form, const Component *c, bool is_moved, GroupStatistics own) {
  size_t p = form.columns;
  double mass = own.tallies[form.is_t ? TALLY_T_WEIGHT : TALLY_COUNT];
  double per_row = 1 / own.tallies[TALLY_COUNT], pull = is_moved ? mass * per_row : 0;
  double *step = own.sums, *moments = own.moments;
  for (size_t j = 0; j < p; j++) step[j] /= mass;
  if (form.is_dense) {
    for (size_t i = 0; i < p; i++)
      for (size_t j = 0; j <= i; j++)
        moments[j * p + i] = moments[i * p + j] =
            moments[i * p + j] * per_row - pull * step[i] * step[j];
    return;
  }
  for (size_t j = 0; j < p; j++) moments[j] = moments[j] * per_row - pull * step[j] * step[j];
  for (int k = 0; k < form.rank; k++) {
    double along = pull * kernels()->dot(form.columns, c->projector + k * p, step);
    moments += p;
    for (size_t j = 0; j < p; j++) moments[j] = moments[j] * per_row - along * step[j];
  }
}

Status step_evaluate(Run *run, const Stepper *stepper, Memberships fixed, Moves moves,
                     Point *point) {
  Status status = pass_run(run, &stepper->pass, &point->components, fixed, &point->statistics);
  for (int g = 0; g < point->mixture.form.groups; g++)
    center(point->mixture.form, &point->components.each[g], moves & MOVE_CENTERS,
           statistics_of(&point->statistics, g));
  return status;
}
