#include "base/share.h"

#include "base/ranks.h"
#include <string.h>

// These waits need no cancelling: a rank that is interrupted ends all the others.
static Run run_of(Share share) {
  return (Run){.ranks = share.ranks};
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

void share_reduce(Share share, void *bytes, size_t size, Combine combine) {
  if (!share.ranks) return;
  Run run = run_of(share);
  SCOPED_BUFFER Buffer all = {0};
  ranks_append(share.ranks, &all, bytes, size);
  ranks_gather(&run, ranks_step("a look at distributed rows", size), &all, condense,
               &(Reduction){size, combine});
  ranks_broadcast(&run, &all);
  memcpy(bytes, all.data, size);
}

static void add(void *earlier, const void *later, size_t size) {
  for (size_t i = 0; i < size / sizeof(double); i++)
    ((double *)earlier)[i] += ((const double *)later)[i];
}

void share_add(Share share, double *values, size_t count) {
  share_reduce(share, values, count * sizeof *values, add);
}

static void merge(void *earlier, const void *later, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((unsigned char *)earlier)[i] |= ((const unsigned char *)later)[i];
}

void share_merge(Share share, void *bytes, size_t size) {
  share_reduce(share, bytes, size, merge);
}

bool share_any(Share share, bool value) {
  share_merge(share, &value, sizeof value);
  return value;
}

void share_await(Share share, void *state, size_t size) {
  if (!share.ranks || share.ranks->own == 0) return;
  Run run = run_of(share);
  SCOPED_BUFFER Buffer bytes = {0};
  share.ranks->receive(&run, share.ranks->own - 1, TOPIC_TURN, &bytes);
  memcpy(state, bytes.data, size);
}

static bool is_last(const Ranks *ranks) {
  return ranks->own == ranks->count - 1;
}

void share_pass(Share share, const void *state, size_t size) {
  if (share.ranks && !is_last(share.ranks))
    share.ranks->send(share.ranks->own + 1, TOPIC_TURN, state, size);
}

void share_conclude(Share share, void *state, size_t size) {
  if (!share.ranks) return;
  Run run = run_of(share);
  ranks_share(&run, ranks_step("a turn at distributed rows", size), is_last(share.ranks), state,
              size);
}
