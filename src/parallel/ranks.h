// The processes of one run under an MPI launcher. Each rank runs the whole script, and they come to
// the same meetings, all in the same order. The host carries their messages.
#pragma once

#include "base/buffer.h"
#include "base/run.h"
#include <stdint.h>

// Messages of one topic from one rank arrive in order.
typedef enum { TOPIC_MEETING, TOPIC_TURN, TOPIC_REQUEST, TOPIC_REPLY, TOPIC_COUNT } Topic;

// Takes a message of TOPIC_REQUEST, on whichever thread is reading the mail.
typedef void (*Server)(void *context, int from, const void *bytes, size_t size);

typedef struct Ranks {
  int own, count;
  // Returns at once, with the bytes copied.
  void (*send)(int to, Topic topic, const void *bytes, size_t size);
  // Waits for a message and appends it. It fails only when cancelled.
  Status (*receive)(Run *run, int from, Topic topic, Buffer *into);
  // Has requests answered in the background from now on. NULL makes them wait.
  void (*serve)(Server server, void *context);
  // Takes in what has arrived, sooner than the background would.
  void (*read_mail)(void);
  // Ends the run on all ranks with this message, and does not return.
  void (*give_up)(const char *message);
} Ranks;

// What a rank is about to do. Ranks that come to different meetings have diverged, and give up.
typedef struct {
  char name[120];
  uint64_t checksum;
} Meeting;

Meeting ranks_meeting(const char *name, uint64_t checksum);

// Shortens the bytes of some neighbouring ranks, which stand in the order of those ranks.
typedef void (*Condense)(const void *context, Buffer *bytes);

// Without run->ranks the functions below leave the bytes as they are. With them, each sends at most
// log2(ranks) messages along a binomial tree.

// Joins all ranks' bytes on rank 0, in the order of the ranks. `condense` may be NULL.
Status ranks_gather(Run *run, Meeting meeting, Buffer *bytes, Condense condense,
                    const void *context);

// Replaces each rank's bytes by those of rank 0. Every meeting starts with a gather and ends with
// this, so that no rank runs ahead of rank 0.
Status ranks_broadcast(Run *run, Buffer *bytes);

// Both in turn: afterwards every rank has all ranks' bytes.
Status ranks_join(Run *run, Meeting meeting, Buffer *bytes);

// Leaves on every rank the bytes of the one that owns them. All ranks give the same size.
Status ranks_copy_from_owner(Run *run, Meeting meeting, bool is_owner, void *bytes, size_t size);

// Appends bytes that another rank waits for, so that a lack of memory must end the run.
void ranks_append(const Ranks *ranks, Buffer *buffer, const void *bytes, size_t size);
