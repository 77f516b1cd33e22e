#include "parallel/blocks.h"

#include "parallel/ranks.h"
#include "parallel/threads.h"
#include <string.h>

enum {
  CHUNKS_PER_THREAD = 32, // enough for threads of unequal speed to end together
  LINE_DOUBLES = 8,       // a cache line, which two threads must not both write to
};

// A node of the tree: the sums over `span` blocks, a power of two, from a multiple of it on.
typedef struct {
  size_t block, span;
  double padding[LINE_DOUBLES - 2], sums[];
} Node;

typedef struct {
  const BlockSum *plan;
  BlockStep step;
  void *context;
} BlockSumJob;

static size_t slot_size(const BlockSum *plan) {
  return divide_up(plan->width, LINE_DOUBLES) * LINE_DOUBLES;
}

static size_t node_bytes(const BlockSum *plan) {
  return sizeof(Node) + slot_size(plan) * sizeof(double);
}

static Node *node_at(const BlockSum *plan, void *nodes, size_t index) {
  return (Node *)((char *)nodes + index * node_bytes(plan));
}

// Covers this rank's blocks with the fewest nodes, and marks them in plan->chunks if that is there.
// A node may reach past the last row of all, but not into the next rank's.
static size_t mark_chunks(const BlockSum *plan) {
  size_t block = plan->shard.first / BLOCK_ROWS, count = 0;
  size_t end = block + divide_up(plan->rows, BLOCK_ROWS);
  bool is_last = plan->shard.first + plan->rows >= plan->shard.total;
  for (; block < end; count++) {
    size_t span = (size_t)1 << plan->depth;
    while (span > 1 && (block % span || (!is_last && block + span > end))) span /= 2;
    if (plan->chunks) *node_at(plan, plan->chunks, count) = (Node){.block = block, .span = span};
    block += span;
  }
  return count;
}

BlockSum block_sum_plan(const Run *run, Arena *arena, const Dataset *data, size_t width) {
  size_t blocks = divide_up(data->rows, BLOCK_ROWS);
  BlockSum plan = {.rows = data->rows,
                   .width = width,
                   .shard = data->shard,
                   .workers = blocks > 1 ? run->threads : 1};
  size_t most_chunks = plan.workers > 1 ? (size_t)plan.workers * CHUNKS_PER_THREAD : 1;
  while (blocks > most_chunks << plan.depth) plan.depth++;
  plan.chunk_count = mark_chunks(&plan);
  plan.stacks = arena_doubles(arena, plan.workers * plan.depth * slot_size(&plan));
  if (plan.chunk_count > 1 || data->shard.ranks)
    plan.chunks = arena_alloc(arena, plan.chunk_count, node_bytes(&plan));
  return plan;
}

static void add(double *restrict sums, const double *restrict more, size_t width) {
  for (size_t i = 0; i < width; i++) sums[i] += more[i];
}

// `first` is a row of this rank.
static Status sum_subtree(Run *run, const BlockSumJob *job, int worker, size_t first, size_t span,
                          double *sums, double *stack) {
  const BlockSum *plan = job->plan;
  if (span == 1) {
    memset(sums, 0, plan->width * sizeof *sums);
    job->step(job->context, first, block_length(plan->rows - first), worker, sums);
    return run_poll(run);
  }
  size_t middle = first + span / 2 * BLOCK_ROWS;
  Status status = sum_subtree(run, job, worker, first, span / 2, sums, stack);
  if (status || middle >= plan->rows) return status;
  status = sum_subtree(run, job, worker, middle, span / 2, stack, stack + slot_size(plan));
  add(sums, stack, plan->width);
  return status;
}

static Status sum_chunk(Run *run, void *context, size_t index, int worker) {
  const BlockSumJob *job = context;
  const BlockSum *plan = job->plan;
  Node *chunk = node_at(plan, plan->chunks, index);
  return sum_subtree(run, job, worker, chunk->block * BLOCK_ROWS - plan->shard.first, chunk->span,
                     chunk->sums, plan->stacks + worker * plan->depth * slot_size(plan));
}

// Replaces siblings by their parent, in a list of nodes that follow one another.
static void join_siblings(const void *context, Buffer *nodes) {
  const BlockSum *plan = context;
  size_t kept = 0;
  for (size_t i = 0; i < nodes->size / node_bytes(plan); i++) {
    Node *right = node_at(plan, nodes->data, i);
    for (; kept > 0; kept--) {
      Node *left = node_at(plan, nodes->data, kept - 1);
      if (left->span != right->span || left->block % (2 * left->span)) break;
      add(left->sums, right->sums, plan->width);
      left->span *= 2;
      right = left;
    }
    Node *place = node_at(plan, nodes->data, kept);
    if (place != right) memcpy(place, right, node_bytes(plan));
    kept++;
  }
  nodes->size = kept * node_bytes(plan);
}

// What is left of all the blocks hangs down the tree's right edge. Leaves the root alone.
static void join_to_root(const BlockSum *plan, Buffer *nodes) {
  for (size_t i = nodes->size / node_bytes(plan); i > 1; i--) {
    add(node_at(plan, nodes->data, i - 2)->sums, node_at(plan, nodes->data, i - 1)->sums,
        plan->width);
    nodes->size -= node_bytes(plan);
  }
}

static Status sum_over_ranks(Run *run, const BlockSum *plan, const Buffer *own, double *total) {
  if (!run->ranks) return run_fail(run, STATUS_INVALID, "this cannot run on a distributed frame");
  SCOPED_BUFFER Buffer nodes = {0};
  ranks_append(run->ranks, &nodes, own->data, own->size);
  Meeting meeting = ranks_meeting("a pass over distributed rows", plan->width);
  Status status = ranks_gather(run, meeting, &nodes, join_siblings, plan);
  join_to_root(plan, &nodes);
  if (!status) status = ranks_broadcast(run, &nodes);
  if (!status) memcpy(total, node_at(plan, nodes.data, 0)->sums, plan->width * sizeof *total);
  return status;
}

Status block_sum_run(Run *run, const BlockSum *plan, BlockStep step, void *context, double *total) {
  BlockSumJob job = {.plan = plan, .step = step, .context = context};
  if (!plan->chunks)
    return sum_subtree(run, &job, 0, 0, (size_t)1 << plan->depth, total, plan->stacks);
  mark_chunks(plan);
  Status status = parallel_for(run, NULL, plan->chunk_count, sum_chunk, &job);
  if (status) return status;
  Buffer nodes = {.data = plan->chunks, .size = plan->chunk_count * node_bytes(plan)};
  join_siblings(plan, &nodes);
  if (plan->shard.ranks) return sum_over_ranks(run, plan, &nodes, total);
  join_to_root(plan, &nodes);
  memcpy(total, node_at(plan, nodes.data, 0)->sums, plan->width * sizeof *total);
  return STATUS_OK;
}
