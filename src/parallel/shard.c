#include "parallel/shard.h"

#include "parallel/ranks.h"
#include <string.h>

// These waits need no cancelling: a rank that is interrupted ends all the others.
static Run run_of(Shard shard) {
  return (Run){.ranks = shard.ranks};
}

typedef struct {
  size_t size;
  Combine combine;
} Reduction;

static void condense(const void *context, Buffer *bytes) {
  const Reduction *reduction = context;
  bytes->size = reduction->size;
  reduction->combine(bytes->data, (char *)bytes->data + bytes->size, bytes->size);
}

void shard_reduce(Shard shard, void *bytes, size_t size, Combine combine) {
  if (!shard.ranks) return;
  Run run = run_of(shard);
  SCOPED_BUFFER Buffer all = {0};
  ranks_append(shard.ranks, &all, bytes, size);
  ranks_gather(&run, ranks_meeting("a look at distributed rows", size), &all, condense,
               &(Reduction){.size = size, .combine = combine});
  ranks_broadcast(&run, &all);
  memcpy(bytes, all.data, size);
}

static void add(void *earlier, const void *later, size_t size) {
  for (size_t i = 0; i < size / sizeof(double); i++)
    ((double *)earlier)[i] += ((const double *)later)[i];
}

void shard_add(Shard shard, double *values, size_t count) {
  shard_reduce(shard, values, count * sizeof *values, add);
}

static void merge(void *earlier, const void *later, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((unsigned char *)earlier)[i] |= ((const unsigned char *)later)[i];
}

void shard_merge(Shard shard, void *bytes, size_t size) {
  shard_reduce(shard, bytes, size, merge);
}

bool shard_any(Shard shard, bool value) {
  shard_merge(shard, &value, sizeof value);
  return value;
}

void shard_await(Shard shard, void *state, size_t size) {
  if (!shard.ranks || shard.ranks->own == 0) return;
  Run run = run_of(shard);
  SCOPED_BUFFER Buffer bytes = {0};
  shard.ranks->receive(&run, shard.ranks->own - 1, TOPIC_TURN, &bytes);
  memcpy(state, bytes.data, size);
}

static bool is_last(const Ranks *ranks) {
  return ranks->own == ranks->count - 1;
}

void shard_pass(Shard shard, const void *state, size_t size) {
  if (shard.ranks && !is_last(shard.ranks))
    shard.ranks->send(shard.ranks->own + 1, TOPIC_TURN, state, size);
}

void shard_conclude(Shard shard, void *state, size_t size) {
  if (!shard.ranks) return;
  Run run = run_of(shard);
  ranks_copy_from_owner(&run, ranks_meeting("a turn at distributed rows", size),
                        is_last(shard.ranks), state, size);
}
