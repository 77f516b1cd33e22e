#include "mixture/predict/unmeasured.h"

#include <math.h>
#include <string.h>

typedef struct {
  Run *run;
  const Rows *rows;
  const bool *is_unmeasured;
  size_t n, groups, components, p;
  Mixture contest; // in which the components that have their posterior have no weight
  double *posterior;
  double *step, *left; // a step's posterior, and what each row has yet to give
  double *blank;       // a column of missing cells
  bool *is_hidden;
} Masking;

static const bool *mask_of(const Masking *m, size_t group) {
  return m->is_unmeasured + group * m->p;
}

static Status assign_without(const Masking *m, const bool *is_hidden, const int32_t *known,
                             const Mixture *mixture, Assignment *assignment) {
  SCOPED Arena arena = {0};
  const double **values = arena_alloc(&arena, m->p, sizeof *values);
  if (!values) return run_out_of_memory(m->run);
  for (size_t j = 0; j < m->p; j++) values[j] = is_hidden[j] ? m->blank : m->rows->data.values[j];
  Rows rows = *m->rows;
  rows.data.values = values;
  rows.known = known;
  Status status = rows_find_patterns(m->run, &arena, &rows);
  return status ? status : mixture_assign(m->run, &rows, mixture, assignment);
}

// How many columns a component never had, or -1 if it has its posterior.
static int ignorance(const Masking *m, size_t group) {
  if (mixture_weights(&m->contest)[group] == 0) return -1;
  int count = 0;
  for (size_t j = 0; j < m->p; j++) count += mask_of(m, group)[j];
  return count;
}

// Hides what any component in the contest never had. Returns the greatest ignorance.
static int hide_columns(Masking *m) {
  int most = -1;
  memset(m->is_hidden, 0, m->p);
  for (size_t g = 0; g < m->groups; g++) {
    int own = ignorance(m, g);
    if (own < 0) continue;
    if (own > most) most = own;
    for (size_t j = 0; j < m->p; j++) m->is_hidden[j] |= mask_of(m, g)[j];
  }
  return most;
}

static void settle_most_ignorant(Masking *m, int most) {
  double *weights = mixture_weights(&m->contest);
  for (size_t g = 0; g < m->groups; g++) {
    if (ignorance(m, g) != most) continue;
    for (size_t i = 0; i < m->n; i++)
      m->posterior[i * m->components + g] = m->left[i] * m->step[i * m->components + g];
    weights[g] = 0;
  }
  for (size_t i = 0; i < m->n; i++) {
    double staying = 0;
    for (size_t g = 0; g < m->components; g++)
      if (g == m->groups || weights[g] > 0) staying += m->step[i * m->components + g];
    m->left[i] *= staying;
  }
}

// The background stays in the contest throughout, and has what is left.
static Status find_posterior(Masking *m, double *log_density, int32_t *nearest) {
  for (int most = hide_columns(m); most >= 0; most = hide_columns(m)) {
    Assignment step = {.posterior = m->step, .log_density = log_density, .nearest = nearest};
    Status status = assign_without(m, m->is_hidden, NULL, &m->contest, &step);
    if (status) return status;
    settle_most_ignorant(m, most);
    log_density = NULL;
    nearest = NULL;
  }
  if (m->components == m->groups) return STATUS_OK;
  for (size_t i = 0; i < m->n; i++) m->posterior[i * m->components + m->groups] = m->left[i];
  return STATUS_OK;
}

static void find_labels(const Masking *m, int32_t *labels, int32_t *nearest) {
  for (size_t i = 0; i < m->n; i++) {
    const double *posterior = m->posterior + i * m->components;
    labels[i] = 0;
    for (int32_t g = 1; g < (int32_t)m->components; g++)
      if (posterior[g] > posterior[labels[i]]) labels[i] = g;
    if (labels[i] < (int32_t)m->groups) nearest[i] = labels[i];
  }
}

static bool have_same_mask(const Masking *m, size_t a, size_t b) {
  return memcmp(mask_of(m, a), mask_of(m, b), m->p) == 0;
}

// Each row's distance from its component, over the columns that this one had.
static Status find_distances(const Masking *m, const Mixture *mixture, const int32_t *nearest,
                             const Assignment *wanted) {
  Answers found = {.distances = m->step, .dimensions = m->left};
  for (size_t g = 0; g < m->groups; g++) {
    size_t first = 0;
    while (!have_same_mask(m, first, g)) first++;
    if (first < g) continue;
    Status status =
        assign_without(m, mask_of(m, g), nearest, mixture, &(Assignment){.answers = found});
    if (status) return status;
    for (size_t i = 0; i < m->n; i++) {
      if (!have_same_mask(m, nearest[i], g)) continue;
      wanted->answers.distances[i] = found.distances[i];
      wanted->answers.dimensions[i] = found.dimensions[i];
    }
  }
  return STATUS_OK;
}

static Status impute(const Masking *m, const Mixture *mixture, const Assignment *wanted) {
  double **imputed = wanted->answers.imputed;
  Status status =
      mixture_assign(m->run, m->rows, mixture, &(Assignment){.answers.imputed = imputed});
  for (size_t j = 0; j < m->p; j++)
    for (size_t i = 0; i < m->n; i++)
      if (mask_of(m, wanted->labels[i])[j]) imputed[j][i] = m->rows->data.values[j][i];
  return status;
}

// docs/methods.md: Unmeasured columns and borrowed covariances.
Status unmeasured_assign(Run *run, const Rows *rows, const Mixture *mixture,
                         const bool *is_unmeasured, Assignment *assignment) {
  SCOPED Arena arena = {0};
  Masking m = {.run = run,
               .rows = rows,
               .is_unmeasured = is_unmeasured,
               .n = rows->data.rows,
               .groups = mixture->form.groups,
               .components = mixture->form.components,
               .p = rows->data.columns,
               .contest = mixture_new(&arena, &mixture->form)};
  m.posterior =
      assignment->posterior ? assignment->posterior : arena_doubles(&arena, m.n * m.components);
  m.step = arena_doubles(&arena, m.n * m.components);
  m.left = arena_doubles(&arena, m.n);
  m.blank = arena_doubles(&arena, m.n);
  int32_t *nearest =
      assignment->nearest ? assignment->nearest : arena_alloc(&arena, m.n, sizeof *nearest);
  m.is_hidden = arena_alloc(&arena, m.p, sizeof(bool));
  if (arena.failed) return run_out_of_memory(run);
  mixture_copy(&m.contest, mixture);
  for (size_t i = 0; i < m.n; i++) {
    m.left[i] = 1;
    m.blank[i] = NAN;
  }
  Status status = find_posterior(&m, assignment->log_density, nearest);
  find_labels(&m, assignment->labels, nearest);
  if (!status && assignment->answers.distances)
    status = find_distances(&m, mixture, nearest, assignment);
  if (!status && assignment->answers.imputed) status = impute(&m, mixture, assignment);
  return status;
}
