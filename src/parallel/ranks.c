#include "parallel/ranks.h"

#include <stdio.h>
#include <string.h>

Step ranks_step(const char *name, uint64_t checksum) {
  Step step = {.checksum = checksum};
  snprintf(step.name, sizeof step.name, "%s", name);
  return step;
}

void ranks_append(const Ranks *ranks, Buffer *buffer, const void *bytes, size_t size) {
  if (!buffer_append(buffer, bytes, size)) ranks->give_up("not enough memory");
}

// Takes the other rank's step off the end of its message.
static void check_step(const Ranks *ranks, const Step *own, int other, Buffer *bytes) {
  Step theirs;
  bytes->size -= sizeof theirs;
  memcpy(&theirs, (char *)bytes->data + bytes->size, sizeof theirs);
  if (memcmp(own, &theirs, sizeof theirs) == 0) return;
  char message[RUN_MESSAGE_SIZE];
  bool is_elsewhere = strcmp(own->name, theirs.name) != 0;
  snprintf(message, sizeof message,
           "the ranks have diverged: rank %d is at %s, and rank %d is %s%s; a script must not let "
           "the clock, the machine or the rank decide what it does",
           ranks->own, own->name, other, is_elsewhere ? "at " : "there with other data or options",
           is_elsewhere ? theirs.name : "");
  ranks->give_up(message);
}

// A rank's parent lacks its lowest bit, and its children each add one below that.
static int subtree_size(const Ranks *ranks) {
  int size = 1;
  while (size < ranks->count && !(ranks->own & size)) size *= 2;
  return size;
}

Status ranks_gather(Run *run, Step step, Buffer *bytes, Condense condense, const void *context) {
  const Ranks *ranks = run->ranks;
  if (!ranks) return STATUS_OK;
  int size = subtree_size(ranks);
  for (int bit = 1; bit < size && ranks->own + bit < ranks->count; bit *= 2) {
    if (ranks->receive(run, ranks->own + bit, TOPIC_STEP, bytes)) return STATUS_CANCELLED;
    check_step(ranks, &step, ranks->own + bit, bytes);
    if (condense) condense(context, bytes);
  }
  if (ranks->own == 0) return STATUS_OK;
  ranks_append(ranks, bytes, &step, sizeof step);
  ranks->send(ranks->own - size, TOPIC_STEP, bytes->data, bytes->size);
  bytes->size = 0;
  return STATUS_OK;
}

Status ranks_broadcast(Run *run, Buffer *bytes) {
  const Ranks *ranks = run->ranks;
  if (!ranks) return STATUS_OK;
  int size = subtree_size(ranks);
  if (ranks->own > 0) {
    bytes->size = 0;
    if (ranks->receive(run, ranks->own - size, TOPIC_STEP, bytes)) return STATUS_CANCELLED;
  }
  for (int bit = size / 2; bit > 0; bit /= 2)
    if (ranks->own + bit < ranks->count)
      ranks->send(ranks->own + bit, TOPIC_STEP, bytes->data, bytes->size);
  return STATUS_OK;
}

Status ranks_join(Run *run, Step step, Buffer *bytes) {
  Status status = ranks_gather(run, step, bytes, NULL, NULL);
  return status ? status : ranks_broadcast(run, bytes);
}

Status ranks_share(Run *run, Step step, bool has_them, void *bytes, size_t size) {
  if (!run->ranks) return STATUS_OK;
  SCOPED_BUFFER Buffer joined = {0};
  if (has_them) ranks_append(run->ranks, &joined, bytes, size);
  Status status = ranks_join(run, step, &joined);
  if (!status && size && joined.size >= size) memcpy(bytes, joined.data, size);
  return status;
}
