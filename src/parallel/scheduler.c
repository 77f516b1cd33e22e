#include "parallel/scheduler.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

// A hand of tasks lasts about this long, which dwarfs the wait for the next.
static const double SECONDS_PER_HAND = 0.02;

// Hands shrink toward the end, so that all ranks finish together.
enum { LAST_HANDS_PER_RANK = 4 };

// What another rank tells rank 0. A result's bytes come before it.
typedef struct {
  enum { WANTS_TASKS, HAS_RESULT, HAS_FINISHED } kind;
  size_t wanted;
  DealResult result;
} Request;

static bool is_spread(const Deal *deal) {
  return deal->ranks && !deal->is_collective;
}

static bool is_dealer(const Deal *deal) {
  return !is_spread(deal) || deal->ranks->own == 0;
}

static void store(Deal *deal, DealResult result, const void *bytes) {
  Buffer *results = &deal->results;
  deal->finished++;
  deal->is_out_of_memory |= !buffer_reserve(results, sizeof result + result.size) ||
                            !buffer_append(results, &result, sizeof result) ||
                            !buffer_append(results, bytes, result.size);
}

static void accept_result(Deal *deal, DealResult result, const void *bytes) {
  pthread_mutex_lock(&deal->lock);
  store(deal, result, bytes);
  if (result.has_failed)
    deal->end = 0;
  else if (deal->journal && result.lasting_size)
    journal_add(deal->journal, deal->chapter, result.index, bytes, result.lasting_size);
  pthread_mutex_unlock(&deal->lock);
}

static size_t last_hands(const Deal *deal) {
  return LAST_HANDS_PER_RANK * (size_t)(deal->ranks ? deal->ranks->count : 1);
}

static size_t draw_tasks(Deal *deal, size_t wanted, size_t *indices) {
  pthread_mutex_lock(&deal->lock);
  size_t left = deal->next < deal->end ? deal->end - deal->next : 0, count = 0;
  size_t most = 1 + left / last_hands(deal);
  for (; count < wanted && count < most && deal->next < deal->end; deal->next++)
    if (!deal->is_restored[deal->next]) indices[count++] = deal->next;
  pthread_mutex_unlock(&deal->lock);
  return count;
}

static void serve(void *context, int from, const void *bytes, size_t size) {
  Deal *deal = context;
  Request request;
  memcpy(&request, (const char *)bytes + size - sizeof request, sizeof request);
  if (request.kind == HAS_RESULT) {
    accept_result(deal, request.result, bytes);
  } else if (request.kind == WANTS_TASKS) {
    size_t hand[DEAL_MOST_AT_ONCE], count = draw_tasks(deal, request.wanted, hand);
    deal->ranks->send(from, TOPIC_REPLY, hand, count * sizeof *hand);
  } else {
    deal->ranks->send(0, TOPIC_REPLY, NULL, 0);
  }
}

static void tell_dealer(const Deal *deal, Request request, const void *bytes) {
  SCOPED_BUFFER Buffer message = {0};
  ranks_append(deal->ranks, &message, bytes, request.result.size);
  ranks_append(deal->ranks, &message, &request, sizeof request);
  deal->ranks->send(0, TOPIC_REQUEST, message.data, message.size);
}

// How many tasks would last a hand's time, at the pace so far.
static double tasks_per_hand(const Deal *deal) {
  return (double)deal->finished / (omp_get_wtime() - deal->start_time) * SECONDS_PER_HAND;
}

static void ask_for_hand(Deal *deal) {
  double finished = (double)deal->finished;
  double wanted = fmax(deal->workers - finished, fmin(finished, tasks_per_hand(deal)));
  Request request = {WANTS_TASKS, .wanted = (size_t)fmin(fmax(wanted, 1), DEAL_MOST_AT_ONCE)};
  tell_dealer(deal, request, NULL);
  deal->has_asked = true;
}

static void receive_hand(Run *run, Deal *deal) {
  SCOPED_BUFFER Buffer reply = {0};
  deal->ranks->receive(run, 0, TOPIC_REPLY, &reply);
  deal->has_asked = false;
  deal->hand_next = 0;
  deal->hand_size = reply.size / sizeof *deal->hand;
  if (reply.size)
    memcpy(deal->hand, reply.data, reply.size);
  else
    deal->end = 0;
}

static bool play_from_hand(Run *run, Deal *deal, size_t *index) {
  if (deal->end && deal->hand_next == deal->hand_size) {
    if (!deal->has_asked) ask_for_hand(deal);
    receive_hand(run, deal);
  }
  if (!deal->end) return false;
  *index = deal->hand[deal->hand_next++];
  // The next hand travels during the last task of this one. A slow task must not wait here, nor one
  // of the last, which an idle rank could take.
  bool can_wait = tasks_per_hand(deal) > 1 && *index + last_hands(deal) < deal->count;
  if (deal->hand_next == deal->hand_size && can_wait) ask_for_hand(deal);
  return true;
}

bool deal_next(Run *run, Deal *deal, size_t *index) {
  if (run_poll(run)) return false;
  if (is_spread(deal)) deal->ranks->read_mail();
  if (is_dealer(deal)) return draw_tasks(deal, 1, index);
  pthread_mutex_lock(&deal->lock);
  bool has_task = play_from_hand(run, deal, index);
  pthread_mutex_unlock(&deal->lock);
  return has_task;
}

void deal_finish(Deal *deal, DealResult result, const void *bytes) {
  if (is_dealer(deal)) {
    accept_result(deal, result, bytes);
    return;
  }
  tell_dealer(deal, (Request){HAS_RESULT, .result = result}, bytes);
  pthread_mutex_lock(&deal->lock);
  deal->finished++;
  if (result.has_failed) deal->end = 0;
  pthread_mutex_unlock(&deal->lock);
}

static void restore(Deal *deal) {
  JournalRecord record;
  size_t cursor = 0;
  journal_read(deal->journal, &cursor, &record); // the head
  for (const char *bytes; (bytes = journal_read(deal->journal, &cursor, &record));)
    if (record.chapter == deal->chapter && record.index < deal->count)
      store(deal, (DealResult){record.index, record.size, record.size, false}, bytes);
}

static void mark_restored(Deal *deal) {
  DealResult result;
  for (size_t cursor = 0; deal_read(deal, &cursor, &result);)
    deal->is_restored[result.index] = true;
}

Status deal_open(Run *run, Deal *deal, Step step) {
  pthread_mutex_init(&deal->lock, NULL);
  deal->is_open = true;
  deal->ranks = run->ranks;
  deal->journal = run->journal;
  deal->end = deal->count;
  deal->is_restored = calloc(deal->count + 1, sizeof *deal->is_restored);
  if (!deal->is_restored) return run_out_of_memory(run);
  Status status = ranks_gather(run, step, &deal->results, NULL, NULL);
  if (deal->journal) {
    deal->chapter = deal->journal->chapter++ ^ (uint64_t)deal->count << 32;
    restore(deal);
  }
  if (!status && deal->is_collective) status = ranks_broadcast(run, &deal->results);
  mark_restored(deal);
  deal->start_time = omp_get_wtime();
  if (!status && is_spread(deal) && is_dealer(deal)) deal->ranks->serve(serve, deal);
  return status;
}

Status deal_collect(Run *run, Deal *deal) {
  Status status = run_poll(run);
  if (!status && deal->has_asked) receive_hand(run, deal); // which comes after a failed task
  if (!status && !is_dealer(deal)) tell_dealer(deal, (Request){.kind = HAS_FINISHED}, NULL);
  // A rank's last word comes after its results, and serve passes it on to this thread.
  for (int other = 1; is_spread(deal) && is_dealer(deal) && other < deal->ranks->count; other++)
    if (!status) status = deal->ranks->receive(run, 0, TOPIC_REPLY, &deal->copy);
  if (!status && deal->is_out_of_memory) return run_out_of_memory(run);
  if (status || !is_spread(deal)) return status;
  deal->ranks->serve(NULL, NULL);
  return ranks_broadcast(run, &deal->results);
}

const void *deal_read(const Deal *deal, size_t *cursor, DealResult *result) {
  if (*cursor >= deal->results.size) return NULL;
  const char *start = (char *)deal->results.data + *cursor;
  memcpy(result, start, sizeof *result);
  *cursor += sizeof *result + result->size;
  return start + sizeof *result;
}

// Results that arrive in the background may move the others, hence the copy.
const void *deal_peek(Deal *deal, size_t *cursor, DealResult *result) {
  pthread_mutex_lock(&deal->lock);
  void *copy = NULL;
  size_t next = *cursor;
  const void *bytes = deal_read(deal, &next, result);
  if (bytes) copy = buffer_reserve(&deal->copy, result->size + 1);
  if (copy) {
    memcpy(copy, bytes, result->size);
    *cursor = next;
  }
  pthread_mutex_unlock(&deal->lock);
  return copy;
}

void deal_close(Deal *deal) {
  if (!deal->is_open) return;
  if (is_spread(deal)) deal->ranks->serve(NULL, NULL);
  pthread_mutex_destroy(&deal->lock);
  free(deal->is_restored);
  buffer_release(&deal->results);
  buffer_release(&deal->copy);
  deal->is_open = false;
}
