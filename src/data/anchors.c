#include "data/anchors.h"

#include "kernels/reading.h"
#include "parallel/threads.h"
#include <math.h>

// The range reaches this many times nearer to the origin, and farther from it, than the values do.
static const double RANGE_MARGIN = 10;

// An origin of our own lies this fraction of the typical distance from an end, past that end.
static const double ORIGIN_MARGIN = 0.1;

// Fewer equal rows than this may be chance or one row's weight, and have little to gain.
static const double LEAST_HEAP_ROWS = 4, LEAST_HEAP_SHARE = 0.02;

// In standard deviations. From a more remote 0 no power bends a column, and digits are lost.
static const double MOST_REMOTE_ZERO = 1e4;

// Relatively: a value that is nearer to 0 than this cannot be told from it once standardized.
static const double LEAST_GAP = 1e-14;

// Standardized, so that the mean is 0.
typedef struct {
  double least, most;
} Ends;

// Sums of the weights, and of the logarithms of the distances from an origin that are not 0.
typedef struct {
  double count, apart, logs, squares;
} LogSums;

typedef struct {
  const Rows *rows;
  Ends *ends;
  Anchor *anchors;
} Job;

static Status find_ends(Run *run, void *context, size_t column, int worker) {
  (void)run, (void)worker;
  const Job *job = context;
  const Rows *rows = job->rows;
  Ends ends = {0};
  for (size_t i = 0; i < rows->data.rows; i++) {
    if (rows->weights && rows->weights[i] == 0) continue;
    double cell = dataset_cell(&rows->data, i, (int)column);
    if (cell < ends.least) ends.least = cell;
    if (cell > ends.most) ends.most = cell;
  }
  job->ends[column] = ends;
  return STATUS_OK;
}

static void widen_ends(void *earlier, const void *later, size_t size) {
  Ends *ends = earlier;
  const Ends *others = later;
  for (size_t j = 0; j < size / sizeof *ends; j++) {
    ends[j].least = fmin(ends[j].least, others[j].least);
    ends[j].most = fmax(ends[j].most, others[j].most);
  }
}

static void add_column(const double *cells, const double *weights, int count, double origin,
                       LogSums *sums) {
  double distances[TILE_ROWS], kept[TILE_ROWS], logs[TILE_ROWS];
  LogSums total = *sums;
  for (int i = 0; i < count; i++) {
    double distance = fabs(cells[i] - origin), weight = weights ? weights[i] : 1;
    bool is_apart = distance > 0 && weight > 0;
    total.count += isnan(distance) ? 0 : weight;
    kept[i] = is_apart ? weight : 0;
    distances[i] = is_apart ? distance : 1;
  }
  kernels()->logarithms(count, distances, logs);
  for (int i = 0; i < count; i++) {
    total.apart += kept[i];
    total.logs += kept[i] * logs[i];
    total.squares += kept[i] * logs[i] * logs[i];
  }
  *sums = total;
}

static void add_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  const Job *job = context;
  const double *weights = job->rows->weights ? job->rows->weights + first : NULL;
  for (int j = 0; j < tile.columns; j++)
    add_column(tile_column(tile, j), weights, count, job->anchors[j].curve.origin,
               (LogSums *)sums + j);
}

static Status sum_logs(Run *run, Job *job, LogSums *sums) {
  Dataset numbers = rows_of_numbers(job->rows);
  size_t width = numbers.columns * sizeof *sums / sizeof(double);
  return tile_sum(run, &numbers, 0, add_tile, job, width, (double *)sums);
}

// Where the data's 0 lies, if it can be the origin; otherwise NaN.
static double usable_zero(const Dataset *data, int column, Ends ends, double variance) {
  double zero = -data->center[column] * (1 / data->scale[column]);
  double gap = zero < 0 ? ends.least - zero : zero - ends.most;
  bool is_near = fabs(zero) < MOST_REMOTE_ZERO * sqrt(variance);
  return is_near && gap > LEAST_GAP * fabs(zero) ? zero : NAN;
}

// The end that faces that 0, or else the end of the shorter tail.
static double inner_end(Ends ends, double zero) {
  bool is_least = isnan(zero) ? ends.least + ends.most >= 0 : zero < 0;
  return is_least ? ends.least : ends.most;
}

// `sums` are about the end. A slope is steep only near the origin, so the origin keeps away from
// rows that sit on the end, lest a power make a spike of them.
// docs/methods.md: Power transformations.
static double choose_origin(Ends ends, double zero, LogSums sums) {
  double end = inner_end(ends, zero), outward = end == ends.least ? -1 : 1;
  double typical = exp(sums.logs / sums.apart), tied = sums.count - sums.apart;
  double clearance = typical * tied / sums.count;
  bool is_heap = tied >= fmax(LEAST_HEAP_ROWS, LEAST_HEAP_SHARE * sums.count);
  if (!isnan(zero) && !(is_heap && fabs(end - zero) < clearance)) return zero;
  return end + outward * (ORIGIN_MARGIN * typical + clearance);
}

static void complete(Anchor *anchor, Ends ends, LogSums sums, double variance) {
  Curve *curve = &anchor->curve;
  double mean = sums.logs / sums.apart, origin = curve->origin;
  double margin = origin < 0 ? RANGE_MARGIN : 1 / RANGE_MARGIN;
  anchor->spread = sqrt(fmax(sums.squares / sums.apart - mean * mean, LEAST_GAP));
  curve->pivot = origin - copysign(exp(mean), origin);
  curve->lower = origin + (ends.least - origin) / margin;
  curve->upper = origin + (ends.most - origin) * margin;
  curve->power = exp(mean) * anchor->spread < sqrt(variance * (1 - 1 / sums.count)) ? 0 : 1;
}

double anchor_score(const Anchor *anchor, double cell) {
  const Curve *curve = &anchor->curve;
  double within = fmin(fmax(cell, curve->lower), curve->upper);
  return log((within - curve->origin) / curve_reach(curve)) / anchor->spread;
}

Status anchors_find(Run *run, const Rows *rows, const double *variances, Anchor *anchors) {
  SCOPED Arena arena = {0};
  int p = rows_numbers(rows);
  Job job = {.rows = rows, .ends = arena_alloc(&arena, p, sizeof(Ends)), .anchors = anchors};
  LogSums *sums = arena_alloc(&arena, p, sizeof *sums);
  double *zeros = arena_doubles(&arena, p);
  if (arena.failed) return run_out_of_memory(run);
  Status status = parallel_for(run, NULL, p, find_ends, &job);
  if (status) return status;
  shard_reduce(rows->data.shard, job.ends, p * sizeof(Ends), widen_ends);
  for (int j = 0; j < p; j++) {
    zeros[j] = usable_zero(&rows->data, j, job.ends[j], variances[j]);
    anchors[j].curve.origin = inner_end(job.ends[j], zeros[j]);
  }
  status = sum_logs(run, &job, sums);
  for (int j = 0; j < p; j++)
    anchors[j].curve.origin = choose_origin(job.ends[j], zeros[j], sums[j]);
  if (!status) status = sum_logs(run, &job, sums);
  for (int j = 0; j < p; j++) complete(&anchors[j], job.ends[j], sums[j], variances[j]);
  return status;
}
