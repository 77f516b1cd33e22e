#include "parallel/ranks.h"

#include <stdio.h>
#include <string.h>

Meeting ranks_meeting(const char *name, uint64_t checksum) {
  Meeting meeting = {.checksum = checksum};
  snprintf(meeting.name, sizeof meeting.name, "%s", name);
  return meeting;
}

void ranks_append(const Ranks *ranks, Buffer *buffer, const void *bytes, size_t size) {
  if (!buffer_append(buffer, bytes, size)) ranks->give_up("not enough memory");
}

// Takes the other rank's meeting off the end of its message.
static void check_meeting(const Ranks *ranks, const Meeting *own, int other, Buffer *bytes) {
  Meeting theirs;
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

Status ranks_gather(Run *run, Meeting meeting, Buffer *bytes, Condense condense,
                    const void *context) {
  const Ranks *ranks = run->ranks;
  if (!ranks) return STATUS_OK;
  int size = subtree_size(ranks);
  for (int bit = 1; bit < size && ranks->own + bit < ranks->count; bit *= 2) {
    if (ranks->receive(run, ranks->own + bit, TOPIC_MEETING, bytes)) return STATUS_CANCELLED;
    check_meeting(ranks, &meeting, ranks->own + bit, bytes);
    if (condense) condense(context, bytes);
  }
  if (ranks->own == 0) return STATUS_OK;
  ranks_append(ranks, bytes, &meeting, sizeof meeting);
  ranks->send(ranks->own - size, TOPIC_MEETING, bytes->data, bytes->size);
  bytes->size = 0;
  return STATUS_OK;
}

Status ranks_broadcast(Run *run, Buffer *bytes) {
  const Ranks *ranks = run->ranks;
  if (!ranks) return STATUS_OK;
  int size = subtree_size(ranks);
  if (ranks->own > 0) {
    bytes->size = 0;
    if (ranks->receive(run, ranks->own - size, TOPIC_MEETING, bytes)) return STATUS_CANCELLED;
  }
  for (int bit = size / 2; bit > 0; bit /= 2)
    if (ranks->own + bit < ranks->count)
      ranks->send(ranks->own + bit, TOPIC_MEETING, bytes->data, bytes->size);
  return STATUS_OK;
}

Status ranks_join(Run *run, Meeting meeting, Buffer *bytes) {
  Status status = ranks_gather(run, meeting, bytes, NULL, NULL);
  return status ? status : ranks_broadcast(run, bytes);
}

Status ranks_copy_from_owner(Run *run, Meeting meeting, bool is_owner, void *bytes, size_t size) {
  if (!run->ranks) return STATUS_OK;
  SCOPED_BUFFER Buffer joined = {0};
  if (is_owner) ranks_append(run->ranks, &joined, bytes, size);
  Status status = ranks_join(run, meeting, &joined);
  if (!status && size && joined.size >= size) memcpy(bytes, joined.data, size);
  return status;
}
