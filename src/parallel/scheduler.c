#include "parallel/scheduler.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

// An allotment of tasks lasts about this long, which dwarfs the wait for the next.
static const double SECONDS_PER_ALLOTMENT = 0.02;

// Allotments shrink toward the end, so that all ranks finish together.
enum { LAST_ALLOTMENTS_PER_RANK = 4 };

// What another rank tells rank 0. A result's bytes come before it.
typedef struct {
  enum { WANTS_TASKS, HAS_RESULT, HAS_FINISHED } kind;
  size_t wanted;
  ResultHeader result;
} Request;

static bool has_other_ranks(const Scheduler *scheduler) {
  return scheduler->ranks && !scheduler->is_collective;
}

static bool is_coordinator(const Scheduler *scheduler) {
  return !has_other_ranks(scheduler) || scheduler->ranks->own == 0;
}

static void store(Scheduler *scheduler, ResultHeader result, const void *bytes) {
  Buffer *results = &scheduler->results;
  scheduler->finished++;
  if (!buffer_reserve(results, sizeof result + result.size)) {
    scheduler->is_out_of_memory = true;
    return;
  }
  buffer_append(results, &result, sizeof result);
  buffer_append(results, bytes, result.size);
}

static void accept_result(Scheduler *scheduler, ResultHeader result, const void *bytes) {
  pthread_mutex_lock(&scheduler->lock);
  store(scheduler, result, bytes);
  if (result.has_failed)
    scheduler->end = 0;
  else if (scheduler->journal && result.lasting_size)
    journal_add(scheduler->journal, scheduler->chapter, result.index, bytes, result.lasting_size);
  pthread_mutex_unlock(&scheduler->lock);
}

static size_t last_allotments(const Scheduler *scheduler) {
  return LAST_ALLOTMENTS_PER_RANK * (size_t)(scheduler->ranks ? scheduler->ranks->count : 1);
}

static size_t take_tasks(Scheduler *scheduler, size_t wanted, size_t *indices) {
  pthread_mutex_lock(&scheduler->lock);
  size_t left = scheduler->next < scheduler->end ? scheduler->end - scheduler->next : 0;
  size_t count = 0;
  size_t most = 1 + left / last_allotments(scheduler);
  if (most > wanted) most = wanted;
  for (; count < most && scheduler->next < scheduler->end; scheduler->next++)
    if (!scheduler->is_restored[scheduler->next]) indices[count++] = scheduler->next;
  pthread_mutex_unlock(&scheduler->lock);
  return count;
}

static void serve(void *context, int from, const void *bytes, size_t size) {
  Scheduler *scheduler = context;
  Request request;
  memcpy(&request, (const char *)bytes + size - sizeof request, sizeof request);
  if (request.kind == HAS_RESULT) {
    accept_result(scheduler, request.result, bytes);
  } else if (request.kind == WANTS_TASKS) {
    size_t allotment[SCHEDULER_MOST_AT_ONCE];
    size_t count = take_tasks(scheduler, request.wanted, allotment);
    scheduler->ranks->send(from, TOPIC_REPLY, allotment, count * sizeof *allotment);
  } else {
    scheduler->ranks->send(0, TOPIC_REPLY, NULL, 0);
  }
}

static void tell_coordinator(const Scheduler *scheduler, Request request, const void *bytes) {
  SCOPED_BUFFER Buffer message = {0};
  ranks_append(scheduler->ranks, &message, bytes, request.result.size);
  ranks_append(scheduler->ranks, &message, &request, sizeof request);
  scheduler->ranks->send(0, TOPIC_REQUEST, message.data, message.size);
}

// How many tasks would last an allotment's time, at the pace so far.
static double tasks_per_allotment(const Scheduler *scheduler) {
  return (double)scheduler->finished / (omp_get_wtime() - scheduler->start_time) *
         SECONDS_PER_ALLOTMENT;
}

static void ask_for_allotment(Scheduler *scheduler) {
  double finished = (double)scheduler->finished;
  double wanted =
      fmax(scheduler->workers - finished, fmin(finished, tasks_per_allotment(scheduler)));
  Request request = {.kind = WANTS_TASKS,
                     .wanted = (size_t)fmin(fmax(wanted, 1), SCHEDULER_MOST_AT_ONCE)};
  tell_coordinator(scheduler, request, NULL);
  scheduler->has_asked = true;
}

static void receive_allotment(Run *run, Scheduler *scheduler) {
  SCOPED_BUFFER Buffer reply = {0};
  scheduler->ranks->receive(run, 0, TOPIC_REPLY, &reply);
  scheduler->has_asked = false;
  scheduler->allotment_next = 0;
  scheduler->allotment_size = reply.size / sizeof *scheduler->allotment;
  if (reply.size)
    memcpy(scheduler->allotment, reply.data, reply.size);
  else
    scheduler->end = 0;
}

static bool take_from_allotment(Run *run, Scheduler *scheduler, size_t *index) {
  if (scheduler->end && scheduler->allotment_next == scheduler->allotment_size) {
    if (!scheduler->has_asked) ask_for_allotment(scheduler);
    receive_allotment(run, scheduler);
  }
  if (!scheduler->end) return false;
  *index = scheduler->allotment[scheduler->allotment_next++];
  // The next allotment travels during the last task of this one. A slow task must not wait here,
  // nor one of the last, which an idle rank could take.
  bool can_wait =
      tasks_per_allotment(scheduler) > 1 && *index + last_allotments(scheduler) < scheduler->count;
  if (scheduler->allotment_next == scheduler->allotment_size && can_wait)
    ask_for_allotment(scheduler);
  return true;
}

bool scheduler_next(Run *run, Scheduler *scheduler, size_t *index) {
  if (run_poll(run)) return false;
  if (has_other_ranks(scheduler)) scheduler->ranks->read_mail();
  if (is_coordinator(scheduler)) return take_tasks(scheduler, 1, index);
  pthread_mutex_lock(&scheduler->lock);
  bool has_task = take_from_allotment(run, scheduler, index);
  pthread_mutex_unlock(&scheduler->lock);
  return has_task;
}

void scheduler_finish(Scheduler *scheduler, ResultHeader result, const void *bytes) {
  if (is_coordinator(scheduler)) {
    accept_result(scheduler, result, bytes);
    return;
  }
  tell_coordinator(scheduler, (Request){.kind = HAS_RESULT, .result = result}, bytes);
  pthread_mutex_lock(&scheduler->lock);
  scheduler->finished++;
  if (result.has_failed) scheduler->end = 0;
  pthread_mutex_unlock(&scheduler->lock);
}

static void restore(Scheduler *scheduler) {
  JournalRecord record;
  size_t cursor = 0;
  journal_read(scheduler->journal, &cursor, &record); // the head
  for (;;) {
    const char *bytes = journal_read(scheduler->journal, &cursor, &record);
    if (!bytes) return;
    if (record.chapter == scheduler->chapter && record.index < scheduler->count)
      store(scheduler, (ResultHeader){.index = record.index, .size = record.size}, bytes);
  }
}

static void mark_restored(Scheduler *scheduler) {
  ResultHeader result;
  for (size_t cursor = 0; scheduler_read(scheduler, &cursor, &result);)
    scheduler->is_restored[result.index] = true;
}

Status scheduler_open(Run *run, Scheduler *scheduler, Meeting meeting) {
  pthread_mutex_init(&scheduler->lock, NULL);
  scheduler->is_open = true;
  scheduler->ranks = run->ranks;
  scheduler->journal = run->journal;
  scheduler->end = scheduler->count;
  scheduler->is_restored = calloc(scheduler->count + 1, sizeof *scheduler->is_restored);
  if (!scheduler->is_restored) return run_out_of_memory(run);
  Status status = ranks_gather(run, meeting, &scheduler->results, NULL, NULL);
  if (scheduler->journal) {
    scheduler->chapter = scheduler->journal->chapter ^ (uint64_t)scheduler->count << 32;
    scheduler->journal->chapter++;
    restore(scheduler);
  }
  if (!status && scheduler->is_collective) status = ranks_broadcast(run, &scheduler->results);
  mark_restored(scheduler);
  scheduler->start_time = omp_get_wtime();
  if (!status && has_other_ranks(scheduler) && is_coordinator(scheduler))
    scheduler->ranks->serve(serve, scheduler);
  return status;
}

Status scheduler_collect(Run *run, Scheduler *scheduler) {
  Status status = run_poll(run);
  if (!status && scheduler->has_asked)
    receive_allotment(run, scheduler); // which comes after a failed task
  if (!status && !is_coordinator(scheduler))
    tell_coordinator(scheduler, (Request){.kind = HAS_FINISHED}, NULL);
  // A rank's last word comes after its results, and serve passes it on to this thread.
  int others =
      has_other_ranks(scheduler) && is_coordinator(scheduler) ? scheduler->ranks->count - 1 : 0;
  for (int i = 0; i < others; i++)
    if (!status) status = scheduler->ranks->receive(run, 0, TOPIC_REPLY, &scheduler->copy);
  if (!status && scheduler->is_out_of_memory) return run_out_of_memory(run);
  if (status || !has_other_ranks(scheduler)) return status;
  scheduler->ranks->serve(NULL, NULL);
  return ranks_broadcast(run, &scheduler->results);
}

const void *scheduler_read(const Scheduler *scheduler, size_t *cursor, ResultHeader *result) {
  if (*cursor >= scheduler->results.size) return NULL;
  const char *start = (char *)scheduler->results.data + *cursor;
  memcpy(result, start, sizeof *result);
  *cursor += sizeof *result + result->size;
  return start + sizeof *result;
}

// Results that arrive in the background may move the others, hence the copy.
const void *scheduler_peek(Scheduler *scheduler, size_t *cursor, ResultHeader *result) {
  pthread_mutex_lock(&scheduler->lock);
  void *copy = NULL;
  size_t next = *cursor;
  const void *bytes = scheduler_read(scheduler, &next, result);
  if (bytes) copy = buffer_reserve(&scheduler->copy, result->size + 1);
  if (copy) {
    memcpy(copy, bytes, result->size);
    *cursor = next;
  }
  pthread_mutex_unlock(&scheduler->lock);
  return copy;
}

void scheduler_close(Scheduler *scheduler) {
  if (!scheduler->is_open) return;
  if (has_other_ranks(scheduler)) scheduler->ranks->serve(NULL, NULL);
  pthread_mutex_destroy(&scheduler->lock);
  free(scheduler->is_restored);
  buffer_release(&scheduler->results);
  buffer_release(&scheduler->copy);
  scheduler->is_open = false;
}
