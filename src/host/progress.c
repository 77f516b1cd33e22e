// The progress bar. It belongs to the outermost work, and appears only once that has lasted.
#include "bindings/session.h"
#include "host/host.h"
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, LABEL_SIZE = 40, LINE_SIZE = 128 };
static const double SECONDS_BEFORE_SHOWING = 0.5, SECONDS_BETWEEN_DRAWS = 0.1;

static struct {
  bool is_running;
  char label[LABEL_SIZE];
  double fraction, start, next_draw;
} work;

static void format_time_left(double elapsed, double fraction, char *text, size_t size) {
  double seconds = ceil(elapsed * (1 - fraction) / fraction);
  if (fraction <= 0)
    snprintf(text, size, "%.0f s so far", elapsed);
  else if (seconds < 100)
    snprintf(text, size, "%.0f s left", seconds);
  else if (seconds < 100 * 60)
    snprintf(text, size, "%.0f min left", seconds / 60);
  else
    snprintf(text, size, "%.1f h left", seconds / 3600);
}

static void draw(double now) {
  char bar[BAR_WIDTH + 1] = {0}, time_left[LABEL_SIZE], line[LINE_SIZE];
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i + 0.5 < work.fraction * BAR_WIDTH ? '#' : '.';
  format_time_left(now - work.start, work.fraction, time_left, sizeof time_left);
  // A line that wrapped could not be drawn over.
  int columns = output_columns(STDERR_FILENO);
  snprintf(line, columns < LINE_SIZE ? columns : LINE_SIZE, "%s [%s] %2.0f%%  %s", work.label, bar,
           floor(100 * work.fraction), time_left);
  if (columns > 0) output_status(line);
  work.next_draw = now + SECONDS_BETWEEN_DRAWS;
}

void progress_abandon(void) {
  work.is_running = false;
  output_status(NULL);
}

static void report(const char *label, double fraction) {
  double now = omp_get_wtime();
  if (!work.is_running) {
    work.is_running = true;
    work.start = now;
    work.next_draw = now + SECONDS_BEFORE_SHOWING;
    snprintf(work.label, sizeof work.label, "%s", label);
  }
  if (strncmp(work.label, label, LABEL_SIZE - 1) == 0) work.fraction = fraction;
  if (work.fraction >= 1)
    progress_abandon();
  else if (now >= work.next_draw)
    draw(now);
}

void progress_install(lua_State *L) {
  const char *terminal = getenv("TERM");
  bool can_redraw = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
  if (can_redraw) session_run(L)->progress = report;
}
