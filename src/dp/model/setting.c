#include "dp/model/setting.h"

#include "data/dataset.h"
#include "dp/model/categories.h"
#include "dp/model/tied.h"

// An interquartile range, in standard deviations, below which rounding swamps a column.
static const double SWAMPED_RANGE = 1e-6;

static bool find_wild_cell(const Dataset *data, const Sketch *sketches, Setting *setting) {
  for (int j = 0; j < data->columns; j++) {
    double range = sketches[j].interquartile_range;
    if (range == 0 || range > SWAMPED_RANGE) continue;
    double *row = prior_work_vector(&setting->prior, 0);
    double low = dataset_extreme(data, data->values[j], -1, row);
    double high = dataset_extreme(data, data->values[j], 1, row);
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
                       .wild_column = -1};
  const Sketch *sketches = tied_sketch_columns(arena, data);
  if (arena->failed) return run_out_of_memory(run);
  Status status = prior_new(run, arena, data, choice, sketches, &setting->prior);
  if (status || !setting->prior.learns_scale) return status;
  if (find_wild_cell(data, sketches, setting)) return STATUS_OK;
  for (int j = 0; j < data->columns; j++)
    setting->widths[j] = tied_jitter_width(&sketches[j], data->columns);
  setting->jittered = tied_jitter(arena, data, setting->widths);
  return arena->failed ? run_out_of_memory(run) : STATUS_OK;
}

void setting_add_rows(Arena *arena, Setting *setting, const Rows *rows, Model model) {
  setting->rows = rows;
  setting->model = model;
  setting->prior.categories = categories_prior(arena, rows);
}

bool setting_is_jittered(const Setting *setting) {
  for (int j = 0; j < setting->data->columns; j++)
    if (setting->widths[j] > 0) return true;
  return false;
}

Rows setting_jittered_rows(Arena *arena, const Setting *setting) {
  Rows rows = *setting->rows;
  const double **columns = arena_alloc(arena, rows.data.columns, sizeof *columns);
  if (!columns) return rows;
  for (int j = 0; j < rows.data.columns; j++)
    columns[j] = (j < setting->jittered.columns ? setting->jittered : rows.data).values[j];
  rows.data.values = columns;
  return rows;
}
