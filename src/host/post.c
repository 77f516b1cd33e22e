#include "host/post.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Topics that the post reads itself.
enum { HEARTBEAT = TOPIC_COUNT, FAILURE, COMING_FAILURE, STOP };

enum {
  GRACE_SECONDS = 3, // for rank 0 to print what came before another rank's failure
  ITEM_SECONDS = 10, // for the items under way to finish, once one has failed
  LAST_SECONDS = 10, // for a failed run to end in good order
};

// In seconds. A rank that waits looks for mail without a pause at first, and then ever more rarely.
static const double EAGER_WAIT = 300e-6, BUSY_PAUSE = 4e-4, IDLE_PAUSE = 5e-3;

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
} post = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
          .change = PTHREAD_COND_INITIALIZER,
          .inbox_end = &post.inbox};

// For when the ranks can no longer tell one another to stop.
static _Noreturn void abort_run(const char *format, int rank) {
  alarm(LAST_SECONDS);
  fflush(stdout);
  dprintf(STDERR_FILENO, format, rank);
  usleep(100000); // for the launcher to pass the message on
  post.transport->abort(EXIT_FAILURE);
  _exit(EXIT_FAILURE);
}

static _Noreturn void abort_for_memory(void) {
  abort_run("dpwb: rank %d has not enough memory for a message\n", post.ranks.own);
}

static void file_letter(Letter *letter) {
  letter->next = NULL;
  *post.inbox_end = letter;
  post.inbox_end = &letter->next;
}

static Letter *take_letter(Letter **place) {
  Letter *letter = *place;
  *place = letter->next;
  if (!*place) post.inbox_end = place;
  return letter;
}

static void send_letter(int to, int topic, int status, const void *bytes, size_t size) {
  size_t words = sizeof(Letter) / 8 + size / 8 + 1;
  Letter *letter = calloc(words, 8);
  if (!letter) abort_for_memory();
  *letter = (Letter){NULL, size, post.ranks.own, topic, status};
  if (size) memcpy(letter->bytes, bytes, size);
  pthread_mutex_lock(&post.lock);
  if (to == post.ranks.own && topic == COMING_FAILURE && !post.failure)
    post.failure = letter;
  else if (to == post.ranks.own || post.state != RUNNING)
    file_letter(letter);
  else if (!post.transport->send(to, letter, words))
    abort_for_memory();
  pthread_mutex_unlock(&post.lock);
}

static void end_with(int status) {
  if (post.state != RUNNING) return;
  for (int other = 1; status && post.ranks.own == 0 && other < post.ranks.count; other++)
    send_letter(other, STOP, status, NULL, 0);
  post.state = OVER;
  post.status = status;
  pthread_cond_broadcast(&post.change);
}

static void report_failure(void) {
  const Letter *failure = post.failure;
  if (post.state != RUNNING) return;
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
  if (is_failure && !post.failure) {
    post.failure = letter;
  } else if (letter->topic == TOPIC_REQUEST && post.server) {
    post.server(post.server_context, letter->from, letter->bytes, letter->size);
    free(letter);
  } else if (letter->topic < TOPIC_COUNT) {
    file_letter(letter);
  } else {
    if (letter->topic == STOP) end_with(letter->status);
    free(letter);
  }
}

static void read_mail(void) {
  while (post.state == RUNNING) {
    void *letter = NULL;
    if (!post.transport->receive(&letter)) abort_for_memory();
    if (!letter) return;
    post.silences[((Letter *)letter)->from] = 0;
    handle(letter);
  }
}

// Rank 0 watches the others, and they watch it. The lowest of them that is alive speaks first.
static void beat(void) {
  int own = post.ranks.own;
  for (int other = own == 0; other < (own == 0 ? post.ranks.count : 1); other++) {
    send_letter(other, HEARTBEAT, 0, NULL, 0);
    if (++post.silences[other] > post.patience + 2 * own)
      abort_run("dpwb: rank %d is lost: it no longer answers\n", other);
  }
  if (post.failure &&
      ++post.failure_age > (post.failure->topic == FAILURE ? GRACE_SECONDS : ITEM_SECONDS))
    report_failure();
  post.beat_time = omp_get_wtime();
}

static void pause_for(double seconds) {
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  long nanoseconds = end.tv_nsec + (long)(seconds * 1e9);
  end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  pthread_cond_clockwait(&post.change, &post.lock, CLOCK_MONOTONIC, &end);
}

// What MPI keeps until the process ends is no leak of dpwb's. They exist only under the sanitizer.
void __lsan_disable(void) __attribute__((weak));

static void *keep_post(void *unused) {
  pthread_mutex_lock(&post.lock);
  if (__lsan_disable) __lsan_disable();
  bool is_usable = post.transport->start(&post.ranks.own, &post.ranks.count) &&
                   (post.silences = calloc(post.ranks.count, sizeof *post.silences));
  post.state = is_usable ? RUNNING : UNUSABLE;
  post.beat_time = omp_get_wtime();
  pthread_cond_broadcast(&post.change);
  while (post.state == RUNNING) {
    pause_for(post.server || post.transport->is_busy() ? BUSY_PAUSE : IDLE_PAUSE);
    read_mail();
    if (post.state == RUNNING && omp_get_wtime() > post.beat_time + 1) beat();
  }
  if (post.status) {
    alarm(LAST_SECONDS);
    fflush(stdout);
  }
  if (is_usable) post.transport->stop();
  if (post.status) _exit(post.status);
  pthread_mutex_unlock(&post.lock);
  return unused;
}

static void send_bytes(int to, Topic topic, const void *bytes, size_t size) {
  send_letter(to, (int)topic, 0, bytes, size);
}

static Letter *look_for(int from, Topic topic) {
  pthread_mutex_lock(&post.lock);
  read_mail();
  Letter **place = &post.inbox;
  while (*place && ((*place)->from != from || (*place)->topic != (int)topic))
    place = &(*place)->next;
  Letter *letter = *place ? take_letter(place) : NULL;
  if (!letter && post.failure && post.failure->topic == FAILURE) report_failure();
  pthread_mutex_unlock(&post.lock);
  return letter;
}

static Status receive_bytes(Run *run, int from, Topic topic, Buffer *into) {
  double start = omp_get_wtime();
  Letter *letter = NULL;
  while (!(letter = look_for(from, topic))) {
    if (run_poll(run)) return STATUS_CANCELLED;
    double waited = omp_get_wtime() - start;
    if (waited < EAGER_WAIT)
      sched_yield();
    else
      usleep((useconds_t)(1e6 * fmin(waited / 32, IDLE_PAUSE)));
  }
  if (!buffer_append(into, letter->bytes, letter->size)) abort_for_memory();
  free(letter);
  return STATUS_OK;
}

static void read_mail_now(void) {
  pthread_mutex_lock(&post.lock);
  read_mail();
  pthread_mutex_unlock(&post.lock);
}

static void serve(Server server, void *context) {
  pthread_mutex_lock(&post.lock);
  post.server = server;
  post.server_context = context;
  Letter *waiting = post.inbox;
  *(post.inbox_end = &post.inbox) = NULL;
  for (Letter *next = NULL; waiting; waiting = next) {
    next = waiting->next;
    handle(waiting);
  }
  pthread_mutex_unlock(&post.lock);
  if (server) pthread_cond_broadcast(&post.change);
}

void post_fail(int status, const char *message) {
  pthread_mutex_lock(&post.lock);
  fflush(NULL);
  if (post.ranks.own > 0) {
    send_letter(0, FAILURE, status, message, strlen(message));
  } else if (post.state == RUNNING) {
    if (*message) fprintf(stderr, "dpwb: %s\n", message);
    end_with(status);
  }
  pthread_mutex_unlock(&post.lock);
  for (;;) pause();
}

void post_foretell_failure(int status, const char *message) {
  send_letter(0, COMING_FAILURE, status, message, strlen(message));
}

static void give_up(const char *message) {
  post_fail(EXIT_FAILURE, message);
}

void post_close(void) {
  pthread_mutex_lock(&post.lock);
  end_with(EXIT_SUCCESS);
  pthread_mutex_unlock(&post.lock);
  pthread_join(post.thread, NULL);
}

const Ranks *post_open(const Transport *transport, int patience) {
  post.transport = transport;
  post.patience = patience;
  post.ranks = (Ranks){.send = send_bytes,
                       .receive = receive_bytes,
                       .serve = serve,
                       .read_mail = read_mail_now,
                       .give_up = give_up};
  // Ctrl-C is for the script's thread, and a new thread inherits the mask.
  sigset_t interrupt, before;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, &before);
  bool has_thread = pthread_create(&post.thread, NULL, keep_post, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_mutex_lock(&post.lock);
  while (has_thread && post.state == STARTING) pthread_cond_wait(&post.change, &post.lock);
  bool is_running = post.state == RUNNING;
  pthread_mutex_unlock(&post.lock);
  return is_running ? &post.ranks : NULL;
}
