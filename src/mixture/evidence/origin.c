#include "mixture/evidence/origin.h"

Status origin_prepare(Run *run, Arena *arena, const Given *given, Origin *origin) {
  DataSummary summary;
  SampleDesign all = {.size = dataset_total_rows(&given->rows.data)};
  Status status = summary_take(run, arena, &given->rows, given->variances, all, &summary);
  if (!status) *origin = (Origin){.given = *given, .problem = summary.sample};
  return status;
}

Mixture origin_sort_mixture(const Origin *origin, Arena *arena, const Mixture *mixture) {
  Mixture sorted = mixture_new(arena, &mixture->form);
  if (!arena->failed) mixture_permute_columns(&sorted, mixture, origin->problem.column_order);
  return sorted;
}

// Whether the model describes the same mixtures after a column has been stretched.
static bool is_scale_free(const Model *model) {
  if (model->shape == LEVEL_NONE) return false;
  bool has_axes = model->structure == STRUCTURE_EIGEN && model->orientation != LEVEL_NONE;
  return !has_axes || model->shape == model->orientation;
}

// Held values, curves and a background's box are stated in the data's own scales.
bool origin_needs_scaling(const Origin *origin, const Model *model) {
  const Blocks *blocks = model->blocks;
  if (model->held || blocks->transform || blocks->background.density) return false;
  return origin->given.is_standardized && blocks->numbers > 1 && !is_scale_free(model);
}
