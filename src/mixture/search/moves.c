#include "mixture/search/moves.h"

#include "mixture/covariance/loadings.h"

#include <string.h>

Mixture move_remove(const Mixture *from, int group, int *picks, double *values) {
  int groups = from->form.groups - 1;
  for (int g = 0; g < groups; g++) picks[g] = g < group ? g : g + 1;
  Mixture to = mixture_pick(from, picks, groups, values);
  for (int g = 0; g < groups; g++) mixture_weights(&to)[g] /= 1 - mixture_weights(from)[group];
  return to;
}

Mixture move_double(const Mixture *from, int group, int *picks, double *values) {
  int other = from->form.groups;
  for (int g = 0; g < other; g++) picks[g] = g;
  picks[other] = group;
  Mixture to = mixture_pick(from, picks, other + 1, values);
  mixture_weights(&to)[group] /= 2;
  mixture_weights(&to)[other] /= 2;
  return to;
}

Mixture move_redraw(const Mixture *from, const Model *model, int turn, Stream *stream,
                    double *values) {
  if (model->orientation != LEVEL_FREE)
    return loadings_redraw(from, 0, model->groups, stream, values);
  int group = turn % model->groups;
  return loadings_redraw(from, group, group + 1, stream, values);
}

static double along(const View *view, int row, const double *mean, const double *direction) {
  double sum = 0;
  for (int j = 0; j < view->columns; j++)
    sum += (view_point(view, row)[j] - mean[j]) * direction[j];
  return sum;
}

static void add_offset(const View *view, int row, const double *mean, double factor, double *sum) {
  for (int j = 0; j < view->columns; j++) sum[j] += factor * (view_point(view, row)[j] - mean[j]);
}

void move_split_labels(const View *view, int group, int other, int turns, Stream *stream,
                       int32_t *labels, double *work) {
  int p = view->columns, members = 0, chosen = -1;
  double *mean = work, *direction = mean + p, *turned = direction + p;
  memset(work, 0, 3 * sizeof *work * p);
  for (int i = 0; i < view->rows; i++) {
    if (labels[i] != group) continue;
    members++;
    add_offset(view, i, mean, 1.0 / members, mean);
    if (stream_below(stream, members) == 0) chosen = i;
  }
  if (chosen < 0) return;
  add_offset(view, chosen, mean, 1, direction);
  for (; turns > 0; turns--) {
    for (int i = 0; i < view->rows; i++)
      if (labels[i] == group) add_offset(view, i, mean, along(view, i, mean, direction), turned);
    memcpy(direction, turned, p * sizeof *turned);
    memset(turned, 0, p * sizeof *turned);
  }
  for (int i = 0; i < view->rows; i++)
    if (labels[i] == group && along(view, i, mean, direction) > 0) labels[i] = other;
}
