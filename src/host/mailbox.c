#include "host/mailbox.h"

#include "base/file.h"
#include "parallel/threads.h"
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Topics that the mailbox reads itself.
enum { HEARTBEAT = TOPIC_COUNT, FAILURE, COMING_FAILURE, STOP };

enum {
  GRACE_SECONDS = 3, // for rank 0 to print what came before another rank's failure
  ITEM_SECONDS = 10, // for the items under way to finish, once one has failed
  LAST_SECONDS = 10, // for a failed run to end in good order
};

// In seconds. A rank that waits looks for mail without a pause at first, and then ever more rarely.
static const double EAGER_WAIT = 300e-6, BUSY_PAUSE = 4e-4, IDLE_PAUSE = 5e-3;

// A pause adds at most this fraction to the time that the rank has waited already.
static const double PAUSE_PER_WAIT = 1.0 / 32;

// For the launcher to pass a last message on.
enum { MICROSECONDS_BEFORE_ABORT = 100000 };

enum { WORD_SIZE = 8 }; // the transport's unit

typedef struct Letter {
  struct Letter *next;
  size_t size;
  int from, topic, status;
  char bytes[];
} Letter;

static struct {
  const Transport *transport;
  Ranks ranks;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t change;
  enum { STARTING, UNUSABLE, RUNNING, OVER } state;
  int status, patience;
  Letter *inbox, **inbox_end;
  Server server;
  void *server_context;
  // Time is counted in this rank's own beats, so that a job can be suspended.
  double beat_time;
  int *silences;
  Letter *failure; // the first that rank 0 has heard of
  int failure_age;
} mailbox = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
             .change = PTHREAD_COND_INITIALIZER,
             .inbox_end = &mailbox.inbox};

// The script's thread may be anywhere, and never returns from there.
static void prepare_to_die(void) {
  alarm(LAST_SECONDS);
  file_remove_temporaries();
  fflush(stdout);
}

// For when the ranks can no longer tell one another to stop.
static _Noreturn void abort_run(const char *format, int rank) {
  prepare_to_die();
  dprintf(STDERR_FILENO, format, rank);
  usleep(MICROSECONDS_BEFORE_ABORT);
  mailbox.transport->abort(EXIT_FAILURE);
  _exit(EXIT_FAILURE);
}

static _Noreturn void abort_for_memory(void) {
  abort_run("dpwb: rank %d has not enough memory for a message\n", mailbox.ranks.own);
}

static void file_letter(Letter *letter) {
  letter->next = NULL;
  *mailbox.inbox_end = letter;
  mailbox.inbox_end = &letter->next;
}

static Letter *take_letter(Letter **place) {
  Letter *letter = *place;
  *place = letter->next;
  if (!*place) mailbox.inbox_end = place;
  return letter;
}

static void send_letter(int to, int topic, int status, const void *bytes, size_t size) {
  size_t words = (sizeof(Letter) + size) / WORD_SIZE + 1; // so a text ends in 0
  Letter *letter = calloc(words, WORD_SIZE);
  if (!letter) abort_for_memory();
  *letter = (Letter){.size = size, .from = mailbox.ranks.own, .topic = topic, .status = status};
  if (size) memcpy(letter->bytes, bytes, size);
  pthread_mutex_lock(&mailbox.lock);
  if (to == mailbox.ranks.own && topic == COMING_FAILURE && !mailbox.failure)
    mailbox.failure = letter;
  else if (to == mailbox.ranks.own || mailbox.state != RUNNING)
    file_letter(letter);
  else if (!mailbox.transport->send(to, letter, words))
    abort_for_memory();
  pthread_mutex_unlock(&mailbox.lock);
}

static void end_with(int status) {
  if (mailbox.state != RUNNING) return;
  if (status && mailbox.ranks.own == 0)
    for (int other = 1; other < mailbox.ranks.count; other++)
      send_letter(other, STOP, status, NULL, 0);
  mailbox.state = OVER;
  mailbox.status = status;
  pthread_cond_broadcast(&mailbox.change);
}

static void report_failure(void) {
  const Letter *failure = mailbox.failure;
  if (mailbox.state != RUNNING) return;
  fflush(stdout);
  if (failure->size)
    fprintf(stderr, "dpwb: on rank %d: %s\n", failure->from, failure->bytes);
  else
    fprintf(stderr, "dpwb: rank %d alone has exited with status %d\n", failure->from,
            failure->status);
  end_with(failure->status);
}

static void handle(Letter *letter) {
  bool is_failure = letter->topic == FAILURE || letter->topic == COMING_FAILURE;
  if (is_failure && !mailbox.failure) {
    mailbox.failure = letter;
  } else if (letter->topic == TOPIC_REQUEST && mailbox.server) {
    mailbox.server(mailbox.server_context, letter->from, letter->bytes, letter->size);
    free(letter);
  } else if (letter->topic < TOPIC_COUNT) {
    file_letter(letter);
  } else {
    if (letter->topic == STOP) end_with(letter->status);
    free(letter);
  }
}

static void read_mail(void) {
  while (mailbox.state == RUNNING) {
    void *letter = NULL;
    if (!mailbox.transport->receive(&letter)) abort_for_memory();
    if (!letter) return;
    mailbox.silences[((Letter *)letter)->from] = 0;
    handle(letter);
  }
}

// Higher ranks are more patient, so that the lowest one that is alive speaks first.
static void watch(int other) {
  send_letter(other, HEARTBEAT, 0, NULL, 0);
  mailbox.silences[other]++;
  if (mailbox.silences[other] > mailbox.patience + 2 * mailbox.ranks.own)
    abort_run("dpwb: rank %d is lost: it no longer answers\n", other);
}

// Once a second. Rank 0 watches the others, and they watch it.
static void beat(void) {
  if (mailbox.ranks.own > 0)
    watch(0);
  else
    for (int other = 1; other < mailbox.ranks.count; other++) watch(other);
  if (mailbox.failure) {
    mailbox.failure_age++;
    int limit = mailbox.failure->topic == FAILURE ? GRACE_SECONDS : ITEM_SECONDS;
    if (mailbox.failure_age > limit) report_failure();
  }
  mailbox.beat_time = omp_get_wtime();
}

// What MPI keeps until the process ends is no leak of dpwb's. They exist only under the sanitizer.
void __lsan_disable(void) __attribute__((weak));

static void *keep_mailbox(void *unused) {
  pthread_mutex_lock(&mailbox.lock);
  if (__lsan_disable) __lsan_disable();
  bool is_usable = mailbox.transport->start(&mailbox.ranks.own, &mailbox.ranks.count);
  if (is_usable) mailbox.silences = calloc(mailbox.ranks.count, sizeof *mailbox.silences);
  mailbox.state = mailbox.silences ? RUNNING : UNUSABLE;
  mailbox.beat_time = omp_get_wtime();
  pthread_cond_broadcast(&mailbox.change);
  while (mailbox.state == RUNNING) {
    bool is_busy = mailbox.server || mailbox.transport->is_busy();
    thread_wait(&mailbox.change, &mailbox.lock, is_busy ? BUSY_PAUSE : IDLE_PAUSE);
    read_mail();
    if (mailbox.state == RUNNING && omp_get_wtime() > mailbox.beat_time + 1) beat();
  }
  if (mailbox.status) prepare_to_die();
  if (mailbox.silences) mailbox.transport->stop();
  if (mailbox.status) _exit(mailbox.status);
  pthread_mutex_unlock(&mailbox.lock);
  return unused;
}

static void send_bytes(int to, Topic topic, const void *bytes, size_t size) {
  send_letter(to, (int)topic, 0, bytes, size);
}

static Letter *look_for(int from, Topic topic) {
  pthread_mutex_lock(&mailbox.lock);
  read_mail();
  Letter **place = &mailbox.inbox;
  while (*place && ((*place)->from != from || (*place)->topic != (int)topic))
    place = &(*place)->next;
  Letter *letter = *place ? take_letter(place) : NULL;
  if (!letter && mailbox.failure && mailbox.failure->topic == FAILURE) report_failure();
  pthread_mutex_unlock(&mailbox.lock);
  return letter;
}

static Status receive_bytes(Run *run, int from, Topic topic, Buffer *into) {
  double start = omp_get_wtime();
  Letter *letter = look_for(from, topic);
  for (; !letter; letter = look_for(from, topic)) {
    if (run_poll(run)) return STATUS_CANCELLED;
    double waited = omp_get_wtime() - start;
    if (waited < EAGER_WAIT)
      sched_yield();
    else
      usleep((useconds_t)(1e6 * fmin(waited * PAUSE_PER_WAIT, IDLE_PAUSE)));
  }
  if (!buffer_append(into, letter->bytes, letter->size)) abort_for_memory();
  free(letter);
  return STATUS_OK;
}

static void read_mail_now(void) {
  pthread_mutex_lock(&mailbox.lock);
  read_mail();
  pthread_mutex_unlock(&mailbox.lock);
}

static void serve(Server server, void *context) {
  pthread_mutex_lock(&mailbox.lock);
  mailbox.server = server;
  mailbox.server_context = context;
  Letter *waiting = mailbox.inbox;
  mailbox.inbox = NULL;
  mailbox.inbox_end = &mailbox.inbox;
  for (Letter *next = NULL; waiting; waiting = next) {
    next = waiting->next;
    handle(waiting);
  }
  pthread_mutex_unlock(&mailbox.lock);
  if (server) pthread_cond_broadcast(&mailbox.change);
}

void mailbox_fail(int status, const char *message) {
  pthread_mutex_lock(&mailbox.lock);
  fflush(NULL);
  if (mailbox.ranks.own > 0) {
    send_letter(0, FAILURE, status, message, strlen(message));
  } else if (mailbox.state == RUNNING) {
    if (*message) fprintf(stderr, "dpwb: %s\n", message);
    end_with(status);
  }
  pthread_mutex_unlock(&mailbox.lock);
  for (;;) pause();
}

void mailbox_foretell_failure(int status, const char *message) {
  send_letter(0, COMING_FAILURE, status, message, strlen(message));
}

static void give_up(const char *message) {
  mailbox_fail(EXIT_FAILURE, message);
}

void mailbox_close(void) {
  pthread_mutex_lock(&mailbox.lock);
  end_with(EXIT_SUCCESS);
  pthread_mutex_unlock(&mailbox.lock);
  pthread_join(mailbox.thread, NULL);
}

const Ranks *mailbox_open(const Transport *transport, int patience) {
  mailbox.transport = transport;
  mailbox.patience = patience;
  mailbox.ranks = (Ranks){.send = send_bytes,
                          .receive = receive_bytes,
                          .serve = serve,
                          .read_mail = read_mail_now,
                          .give_up = give_up};
  bool has_thread = thread_start(&mailbox.thread, keep_mailbox, NULL);
  pthread_mutex_lock(&mailbox.lock);
  while (has_thread && mailbox.state == STARTING) pthread_cond_wait(&mailbox.change, &mailbox.lock);
  bool is_running = mailbox.state == RUNNING;
  pthread_mutex_unlock(&mailbox.lock);
  return is_running ? &mailbox.ranks : NULL;
}
