// The progress bar. It belongs to the outermost work, and appears only once that has lasted. A
// thread of its own draws it, so that it keeps moving through steps that take long.
#include "bindings/session.h"
#include "host/host.h"
#include "parallel/threads.h"
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, LABEL_SIZE = 40, LINE_SIZE = 128 };
enum { MICROSECONDS_BETWEEN_DRAWS = 100000 };
static const double SECONDS_BEFORE_SHOWING = 0.5; // a bar for shorter work would only flicker
enum { TWO_DIGITS = 100, MINUTE = 60, HOUR = 60 * MINUTE };

static struct {
  bool is_running;
  char label[LABEL_SIZE];
  double fraction, start;
  double end; // as estimated when the fraction last rose
} work;

static pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_started = PTHREAD_COND_INITIALIZER;

static void format_time_left(double now, char *text, size_t size) {
  double seconds = ceil(work.end - now);
  if (seconds <= 0)
    snprintf(text, size, "%.0f s so far", now - work.start);
  else if (seconds < TWO_DIGITS)
    snprintf(text, size, "%.0f s left", seconds);
  else if (seconds < TWO_DIGITS * MINUTE)
    snprintf(text, size, "%.0f min left", seconds / MINUTE);
  else
    snprintf(text, size, "%.1f h left", seconds / HOUR);
}

static void draw(double now) {
  char bar[BAR_WIDTH + 1] = {0}, time_left[LABEL_SIZE], line[LINE_SIZE];
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i + 0.5 < work.fraction * BAR_WIDTH ? '#' : '.';
  format_time_left(now, time_left, sizeof time_left);
  // A line that wrapped could not be drawn over.
  int columns = output_columns(STDERR_FILENO);
  snprintf(line, columns < LINE_SIZE ? columns : LINE_SIZE, "%s [%s] %2.0f%%  %s", work.label, bar,
           floor(100 * work.fraction), time_left);
  if (columns > 0) output_status(line);
}

static void *keep_drawing(void *unused) {
  for (;; usleep(MICROSECONDS_BETWEEN_DRAWS)) {
    pthread_mutex_lock(&work_lock);
    while (!work.is_running) pthread_cond_wait(&work_started, &work_lock);
    double now = omp_get_wtime();
    if (now - work.start >= SECONDS_BEFORE_SHOWING) draw(now);
    pthread_mutex_unlock(&work_lock);
  }
  return unused;
}

static void start_drawing(void) {
  pthread_t thread;
  if (thread_start(&thread, keep_drawing, NULL)) pthread_detach(thread);
  atexit(progress_abandon);
}

void progress_abandon(void) {
  pthread_mutex_lock(&work_lock);
  work.is_running = false;
  output_status(NULL);
  pthread_mutex_unlock(&work_lock);
}

static void report(const char *label, double fraction) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_drawing);
  double now = omp_get_wtime();
  pthread_mutex_lock(&work_lock);
  if (!work.is_running) {
    work.is_running = true;
    work.start = now;
    work.end = now;
    work.fraction = 0;
    snprintf(work.label, sizeof work.label, "%s", label);
    pthread_cond_signal(&work_started);
  }
  if (strncmp(work.label, label, LABEL_SIZE - 1) == 0 && fraction > work.fraction) {
    work.fraction = fraction;
    work.end = work.start + (now - work.start) / fraction;
  }
  bool is_over = work.fraction >= 1;
  pthread_mutex_unlock(&work_lock);
  if (is_over) progress_abandon();
}

void progress_install(lua_State *L) {
  const char *terminal = getenv("TERM");
  bool can_redraw = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
  if (can_redraw) session_run(L)->progress = report;
}
