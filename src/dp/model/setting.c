#include "dp/model/setting.h"

#include "data/summary.h"
#include "dp/access.h"
#include "dp/model/tied.h"

enum {
  SCREENED_ROWS = 4096, // of a first look for a dependent column
  SPARE_ROWS = 64,      // beyond two a column, so that no column follows from others by chance
};

// Interquartile ranges in standard deviations. Below the first, rounding swamps a column. Below the
// second, one row that is wild in two columns can make them seem dependent.
static const double SWAMPED_RANGE = 1e-6, MISLEADING_RANGE = 1e-4;

static Status survey_dependence(Run *run, const Dataset *data, Setting *setting) {
  SCOPED Arena arena = {0};
  Moments *moments = arena_alloc(&arena, data->columns, sizeof *moments);
  Status status = moments ? dataset_moments(run, data, NULL, moments) : run_out_of_memory(run);
  DataSummary survey;
  if (!status)
    status = summary_take(run, &arena, &(Rows){.data = *data}, moments,
                          (SampleDesign){.size = SPARE_ROWS + 2 * (size_t)data->columns,
                                         .for_dense = setting->prior.is_dense,
                                         .stream = stream_from_seed(0)},
                          &survey);
  if (status) return status;
  int dependent = survey.whole.dependent_column;
  setting->dependent_column = dependent >= 0 ? survey.column_order[dependent] : survey.copy;
  return STATUS_OK;
}

// What holds for all the rows holds for a sample, which is quicker to rule out.
static Status find_dependent_column(Run *run, Setting *setting) {
  SCOPED Arena arena = {0};
  Dataset sample = rows_sample(&arena, &setting->jittered, SCREENED_ROWS);
  Status status = arena.failed ? run_out_of_memory(run) : survey_dependence(run, &sample, setting);
  if (status || setting->dependent_column < 0) return status;
  return survey_dependence(run, &setting->jittered, setting);
}

static bool find_wild_cell(const Dataset *data, const Sketch *sketches, double least_range,
                           Setting *setting) {
  for (int j = 0; j < data->columns; j++) {
    double range = sketches[j].interquartile_range;
    if (range == 0 || range > least_range) continue;
    double *row = prior_work_vector(&setting->prior, 0);
    double low = rows_extreme(data, data->values[j], -1, row);
    double high = rows_extreme(data, data->values[j], 1, row);
    setting->wild_column = j;
    setting->wild_value = high - data->center[j] > data->center[j] - low ? high : low;
    return true;
  }
  return false;
}

Status setting_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                   Setting *setting) {
  *setting = (Setting){.data = data,
                       .jittered = *data,
                       .widths = arena_doubles(arena, data->columns),
                       .dependent_column = -1,
                       .wild_column = -1};
  const Sketch *sketches = tied_sketch_columns(arena, data);
  if (arena->failed) return run_out_of_memory(run);
  Status status = prior_new(run, arena, data, choice, sketches, &setting->prior);
  if (status || !setting->prior.learns_scale) return status;
  if (find_wild_cell(data, sketches, SWAMPED_RANGE, setting)) return STATUS_OK;
  for (int j = 0; j < data->columns; j++)
    setting->widths[j] = tied_jitter_width(&sketches[j], data->columns);
  setting->jittered = tied_jitter(arena, data, setting->widths);
  status = arena->failed ? run_out_of_memory(run) : find_dependent_column(run, setting);
  if (setting->dependent_column >= 0 && find_wild_cell(data, sketches, MISLEADING_RANGE, setting))
    setting->dependent_column = -1;
  return status;
}
