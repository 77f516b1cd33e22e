#include "mixture/known/classes.h"

#include "mixture/density/elliptical/degeneracy.h"
#include <math.h>

// Many rows are summed into p x p matrices, of which each thread holds several.
enum { MOST_SUMMED_COLUMNS = 1000 };

// The variances of z-scores differ by no more than rounding.
static const double SAME_VARIANCE = 1e-9;

// The sample's rows are sorted, so that their order cannot matter.
static const Problem *all_rows(const DataSummary *summary) {
  return summary->is_sample_all ? &summary->sample : &summary->whole;
}

static bool is_plain(const Model *model) {
  const Blocks *blocks = model->blocks;
  bool has_other_terms =
      blocks->count || blocks->transform || blocks->background.density || blocks->covariates;
  return model->structure == STRUCTURE_FACTOR && model->tails == LEVEL_NONE && !model->prior &&
         !model->held && !has_other_terms;
}

bool classes_suit(const DataSummary *summary, const Model *model) {
  const Problem *problem = all_rows(summary);
  const Rows *rows = &problem->rows;
  if (!is_plain(model) || model->groups != rows->known_classes) return false;
  if (rows_have_missing(rows) || rows_have_missing(&summary->whole.rows)) return false;
  if (!summary->is_sample_all && rows->data.columns > MOST_SUMMED_COLUMNS) return false;
  double known = 0;
  for (int g = 0; g < model->groups; g++) {
    if (problem->class_rows[g] == 0) return false;
    known += problem->class_rows[g];
  }
  return known == problem->distinct;
}

Model classes_simplify(Model model) {
  if (model.borrowers < model.groups - 1) return model;
  Model one = model;
  one.groups = 1;
  one = model_simplified(one);
  one.groups = model.groups;
  one.borrowers = 0;
  return one;
}

static void set_metrics(Arena *arena, Classes *classes) {
  const double *variance = classes->problem->variance;
  int p = classes->problem->rows.data.columns;
  double *ones = arena_doubles(arena, p);
  classes->metrics[METRIC_SCALED] = variance;
  classes->metrics[METRIC_PLAIN] = ones;
  classes->is_standardized = true;
  if (!ones) return;
  for (int j = 0; j < p; j++) {
    ones[j] = 1;
    classes->is_standardized &= fabs(variance[j] - 1) < SAME_VARIANCE;
  }
}

Metric classes_metric(const Classes *classes, const Model *model) {
  return model->shape == LEVEL_NONE && !classes->is_standardized ? METRIC_PLAIN : METRIC_SCALED;
}

Status classes_take(Run *run, Arena *arena, const DataSummary *summary, Classes *classes) {
  const Problem *problem = all_rows(summary);
  int count = problem->rows.known_classes;
  size_t p = problem->rows.data.columns;
  *classes = (Classes){.problem = problem,
                       .count = count,
                       .means = arena_doubles(arena, count * p),
                       .own = arena_alloc(arena, count, sizeof(Scatter)),
                       .pooled = arena_alloc(arena, count, sizeof(Scatter))};
  set_metrics(arena, classes);
  Status status = arena->failed ? run_out_of_memory(run) : STATUS_OK;
  for (int g = 0; g < count && !status; g++) {
    bool has_few = summary->is_sample_all && problem->class_rows[g] <= (double)p;
    status =
        scatter_of_class(run, arena, &problem->rows, g, has_few ? (int)problem->class_rows[g] : 0,
                         classes->means + g * p, &classes->own[g]);
  }
  return status;
}

// A model whose classes share everything is one in which all borrow from the largest.
static int count_borrowers(const Model *model) {
  bool has_own =
      model->volume == LEVEL_FREE || model->shape == LEVEL_FREE || model->orientation == LEVEL_FREE;
  return has_own ? model->borrowers : model->groups - 1;
}

static int group_classes(const Classes *classes, int borrowers, int *groups, Scatter **scatters) {
  Model model = {.groups = classes->count, .borrowers = classes->count - 1};
  elliptical_find_lenders(classes->problem, &model, groups);
  int largest = groups[0], count = 1;
  model.borrowers = borrowers;
  elliptical_find_lenders(classes->problem, &model, groups);
  scatters[0] = borrowers ? &classes->pooled[borrowers] : &classes->own[largest];
  for (int g = 0; g < classes->count; g++) {
    if (groups[g] == largest) {
      groups[g] = 0;
      continue;
    }
    scatters[count] = &classes->own[g];
    groups[g] = count++;
  }
  return count;
}

int classes_group(const Classes *classes, const Model *model, int *groups, Scatter **scatters) {
  return group_classes(classes, count_borrowers(model), groups, scatters);
}

static void prepare_groups(Arena *arena, Classes *classes, int borrowers, int factors,
                           Metric metric, Stream stream) {
  SCOPED Arena scratch = {0};
  int *groups = arena_alloc(&scratch, classes->count, sizeof *groups);
  Scatter **scatters = arena_alloc(&scratch, classes->count, sizeof(Scatter *));
  const Scatter **parts = arena_alloc(&scratch, classes->count, sizeof(Scatter *));
  arena->failed |= scratch.failed;
  if (arena->failed) return;
  int count = group_classes(classes, borrowers, groups, scatters), part_count = 0;
  for (int g = 0; g < classes->count; g++)
    if (groups[g] == 0) parts[part_count++] = &classes->own[g];
  if (!scatters[0]->root) *scatters[0] = scatter_pool(arena, parts, part_count);
  for (int k = 0; k < count && !arena->failed; k++) {
    Axes *axes = &scatters[k]->axes[metric];
    if (axes->count < factors && axes->count < scatters[k]->rank)
      *axes = scatter_find_axes(arena, scatters[k], classes->metrics[metric], factors, stream);
  }
}

// Shared loadings start from the axes of all the classes together.
void classes_prepare(Arena *arena, Classes *classes, const Model *model, Stream stream) {
  bool has_own_loadings = model->orientation == LEVEL_FREE;
  Metric metric = classes_metric(classes, model);
  prepare_groups(arena, classes, count_borrowers(model), has_own_loadings ? model->factors : 0,
                 metric, stream);
  if (!has_own_loadings)
    prepare_groups(arena, classes, classes->count - 1, model->factors, metric, stream);
}
