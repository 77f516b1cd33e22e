#include "mixture/search/pool.h"

#include "mixture/search/background.h"
#include "mixture/search/kmeans.h"
#include "mixture/search/ward.h"
#include "parallel/tasks.h"
#include <math.h>
#include <string.h>

// EM finishes the work, so k-means need not settle.
enum { LLOYD_STEPS = 20 };

// Starts take the views in turn, and each lap of the views has its method. Later laps alternate
// between one run of k-means and centres that are barely moved, for variety.
enum { CAREFUL_LAP, WARD_LAP };

// Every model runs the first start, so that lap takes the best of several runs.
enum { CAREFUL_RUNS = 4 };

typedef struct {
  const Rows *rows;
  const View *views;
  Tree *trees;
  int starts;
  const Stream *stream;
  Pool *pools;
  double *ranks; // of the rows by isolation, if there is a background
} PoolJob;

uint64_t partition_hash(const int32_t *labels, size_t rows, int groups, int32_t *work) {
  uint64_t hash = 0;
  int32_t seen = 0;
  memset(work, 0, groups * sizeof *work);
  for (size_t i = 0; i < rows; i++) {
    bool is_first_of_group = labels[i] >= 0 && !work[labels[i]];
    if (is_first_of_group) {
      seen++;
      work[labels[i]] = seen;
    }
    int32_t renumbered = labels[i] < 0 ? 0 : work[labels[i]];
    hash = (stream_rotate(hash, 5) + 1 + renumbered) * GOLDEN_MULTIPLIER;
  }
  return hash;
}

static void from_tree(const Tree *tree, KMeans *k) {
  ward_cut(tree, k->view, k->groups, k->labels);
  if (tree->leaves == k->view->rows) return;
  kmeans_average(k);
  kmeans_settle(k, NULL, 0);
}

// The known classes' means are the first centres.
static double from_centers(const Rows *rows, KMeans *k, int trials, int steps, Stream *stream) {
  if (rows->known) {
    memcpy(k->labels, rows->known, rows->data.rows * sizeof(int32_t));
    kmeans_average(k);
  }
  kmeans_seed(k, rows->known_classes, trials, stream);
  return kmeans_settle(k, rows->known, steps);
}

static void from_kmeans(const Rows *rows, KMeans *k, int lap, Stream *stream, int32_t *labels) {
  int runs = lap == CAREFUL_LAP ? CAREFUL_RUNS : 1;
  int greedy_trials = 2 + (int)log(k->groups); // as in scikit-learn's k-means++
  int trials = lap == CAREFUL_LAP ? greedy_trials : 1;
  int steps = lap % 2 == 0 ? LLOYD_STEPS : 1;
  double least = INFINITY;
  for (int i = 0; i < runs; i++) {
    double cost = from_centers(rows, k, trials, steps, stream);
    if (cost < least) memcpy(labels, k->labels, rows->data.rows * sizeof *labels);
    least = fmin(least, cost);
  }
}

// docs/methods.md: The search.
static void make_partition(const PoolJob *job, KMeans *k, int index, Stream *stream,
                           int32_t *labels) {
  const Rows *rows = job->rows;
  size_t bytes = rows->data.rows * sizeof *labels;
  int lap = index / VIEW_COUNT;
  if (index == 1 && rows->known_classes == k->groups) {
    memcpy(labels, rows->known, bytes);
  } else if (lap == WARD_LAP && !rows->known && k->groups > 1 && k->groups <= WARD_ROWS) {
    from_tree(&job->trees[index % VIEW_COUNT], k);
    memcpy(labels, k->labels, bytes);
  } else {
    from_kmeans(rows, k, lap, stream, labels);
  }
}

// The rows of the background have no say in where the centres lie. `weights` is room for theirs.
static void make_trimmed_partition(const PoolJob *job, KMeans *k, int index, Stream *stream,
                                   double *weights, int32_t *labels) {
  const View *whole = k->view;
  View trimmed = *whole;
  double fraction = background_fraction(index);
  for (int i = 0; i < whole->rows; i++)
    weights[i] = job->ranks[i] < fraction ? 0 : whole->weights[i];
  trimmed.weights = weights;
  k->view = &trimmed;
  make_partition(job, k, index, stream, labels);
  k->view = whole;
  for (int i = 0; i < whole->rows; i++)
    if (job->ranks[i] < fraction) labels[i] = k->groups;
}

static bool is_among(uint64_t hash, const uint64_t *hashes, int count) {
  for (int i = 0; i < count; i++)
    if (hashes[i] == hash) return true;
  return false;
}

// A pool's count and then its labels are one run of bytes, as a task's result must be.
static int32_t *stored_count(const Pool *pool) {
  return pool->labels - 1;
}

static Status fill_pool(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const PoolJob *job = context;
  Pool *pool = &job->pools[index];
  size_t rows = job->rows->data.rows;
  SCOPED Arena arena = {0};
  KMeans k[VIEW_COUNT];
  for (int v = 0; v < VIEW_COUNT; v++) k[v] = kmeans_new(&arena, &job->views[v], pool->groups);
  uint64_t *hashes = arena_alloc(&arena, job->starts, sizeof *hashes);
  int32_t *work = arena_alloc(&arena, pool->groups + 1, sizeof *work);
  double *weights = job->ranks ? arena_doubles(&arena, tile_padded((int)rows)) : NULL;
  if (arena.failed) return run_out_of_memory(run);

  Stream stream = stream_split(job->stream, pool->groups);
  int count = 0;
  for (int start = 0; start < job->starts; start++) {
    if (run_poll(run)) break;
    int32_t *labels = pool->labels + count * rows;
    KMeans *own = &k[start % VIEW_COUNT];
    if (job->ranks)
      make_trimmed_partition(job, own, start, &stream, weights, labels);
    else if (pool->groups > 1)
      make_partition(job, own, start, &stream, labels);
    hashes[count] = partition_hash(labels, rows, pool->groups + 1, work);
    if (!is_among(hashes[count], hashes, count)) count++;
  }
  *stored_count(pool) = count;
  return run_poll(run);
}

static size_t pool_size(const PoolJob *job) {
  return (1 + job->starts * job->rows->data.rows) * sizeof(int32_t);
}

static TaskResult pool_result(void *context, size_t index) {
  const PoolJob *job = context;
  return (TaskResult){.data = stored_count(&job->pools[index]), .size = pool_size(job)};
}

static Status grow_tree(Run *run, void *context, size_t view, int worker) {
  (void)worker;
  const PoolJob *job = context;
  return ward_grow(run, &job->views[view], &job->trees[view]);
}

static TaskResult tree_result(void *context, size_t view) {
  const PoolJob *job = context;
  return (TaskResult){.data = &job->trees[view], .size = sizeof(Tree)};
}

static Status rank_rows(Run *run, Arena *arena, PoolJob *job) {
  job->ranks = arena_doubles(arena, job->rows->data.rows);
  if (!job->ranks) return run_out_of_memory(run);
  Stream stream = stream_split(job->stream, 0); // no pool has 0 groups
  return background_rank_rows(run, job->rows, &job->views[VIEW_SCALED], stream, job->ranks);
}

Status pools_fill(Run *run, Arena *arena, const Problem *sample, const View views[VIEW_COUNT],
                  bool has_background, int starts, const Stream *stream, Pool *pools,
                  size_t count) {
  PoolJob job = {.rows = &sample->rows,
                 .views = views,
                 .trees = arena_alloc(arena, VIEW_COUNT, sizeof(Tree)),
                 .starts = starts,
                 .stream = stream,
                 .pools = pools};
  bool needs_trees = false;
  for (Pool *pool = pools; pool < pools + count; pool++) {
    int32_t *bytes = arena_alloc(arena, 1, pool_size(&job));
    if (arena->failed) return run_out_of_memory(run);
    pool->labels = bytes + 1;
    needs_trees |= pool->groups > 1 && starts > VIEW_COUNT && !sample->rows.known;
  }
  Tasks trees = {.label = "growing trees",
                 .count = VIEW_COUNT,
                 .step = grow_tree,
                 .result = tree_result,
                 .context = &job};
  Tasks partitions = {.label = "making starts",
                      .count = count,
                      .step = fill_pool,
                      .result = pool_result,
                      .context = &job};
  Status status = needs_trees ? tasks_run(run, &trees) : STATUS_OK;
  if (!status && has_background) status = rank_rows(run, arena, &job);
  if (!status) status = tasks_run(run, &partitions);
  for (Pool *pool = pools; pool < pools + count; pool++) pool->count = *stored_count(pool);
  return status;
}
