#include "mixture/density/table.h"

#include "mixture/model/held.h"
#include <string.h>

// A row for each density, which its own file defines.
#define DENSITIES(ROW)                                                                             \
  ROW(weights_density)                                                                             \
  ROW(covariates_density)                                                                          \
  ROW(uniform_density)                                                                             \
  ROW(power_density)                                                                               \
  ROW(categorical_density)                                                                         \
  ROW(counts_density)                                                                              \
  ROW(gaussian_density)                                                                            \
  ROW(student_density)

#define DECLARE(density) extern const Density density;
DENSITIES(DECLARE)

#define ADDRESS(density) &(density),
static const Density *const TABLE[] = {DENSITIES(ADDRESS) NULL};

const Density *density_named(const char *name) {
  const Density *const *row = TABLE;
  while (*row && strcmp((*row)->name, name) != 0) row++;
  return *row;
}

static void add_term(Form *form, Term term) {
  term.parameters = term.density->list_parameters(&term);
  form_add(form, term);
}

Form model_form(const Model *model) {
  const Blocks *blocks = model->blocks;
  Form form = {.groups = model->groups, .columns = blocks->numbers};
  add_term(&form, (Term){.density = blocks->weights ? blocks->weights : &weights_density});
  if (blocks->covariates)
    add_term(&form, (Term){.density = &covariates_density, .columns = blocks->covariates});
  if (blocks->transform)
    add_term(&form, (Term){.density = blocks->transform, .columns = blocks->numbers});
  if (blocks->numbers > 0)
    add_term(&form, (Term){.density = model->tails ? &student_density : &gaussian_density,
                           .columns = blocks->numbers,
                           .is_transformed = blocks->transform,
                           .is_dense = model_is_dense(model),
                           .rank = model->factors});
  for (const Block *block = blocks->others; block < blocks->others + blocks->count; block++) {
    add_term(&form, (Term){.density = block->density,
                           .first_column = form.columns,
                           .columns = block->columns,
                           .levels = blocks->levels ? blocks->levels + form.columns : NULL});
    form.columns += block->columns;
  }
  if (blocks->background.density)
    add_term(&form, (Term){.density = blocks->background.density,
                           .columns = form.columns,
                           .levels = blocks->levels,
                           .is_background = true,
                           .whole_columns = form.columns - blocks->numbers});
  return form;
}

// docs/methods.md: Criteria.
double model_parameter_count(const Model *model) {
  Form form = model_form(model);
  double count = 0;
  for (const Term *term = form.terms; term < form.terms + form.term_count; term++)
    count += term->density->count_parameters(term, model);
  return model->held ? count - model->held->count : count;
}

FitStatus model_check(Model *model, const Problem *problem) {
  Form form = model_form(model);
  FitStatus status = FIT_SOUND;
  for (int t = 0; t < form.term_count && fit_is_sound(status); t++)
    if (form.terms[t].density->check_model)
      status = form.terms[t].density->check_model(problem, model);
  return status;
}
