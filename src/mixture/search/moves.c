#include "mixture/search/moves.h"

#include "kernels/kernels.h"
#include <math.h>
#include <string.h>

Mixture move_remove(const Mixture *from, int group, double *values) {
  Form form = from->form;
  form.groups--;
  Mixture to = mixture_in(form, values);
  for (int g = 0; g < form.groups; g++) {
    mixture_copy_component(&to, g, from, g < group ? g : g + 1);
    to.weights[g] /= 1 - from->weights[group];
  }
  return to;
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

static void split_labels(const View *view, int group, int other, int turns, Stream *stream,
                         int32_t *labels, double *work) {
  int p = view->columns, members = 0, chosen = -1;
  double *mean = work, *direction = mean + p, *turned = direction + p;
  memset(work, 0, 3 * sizeof *work * p);
  for (int i = 0; i < view->rows; i++) {
    if (labels[i] != group) continue;
    add_offset(view, i, mean, 1.0 / ++members, mean);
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

Mixture move_split(const Mixture *from, int group, const View *view, int turns, Stream *stream,
                   int32_t *labels, double *values, double *work) {
  Form form = from->form;
  int other = form.groups++;
  Mixture to = mixture_in(form, values);
  for (int g = 0; g < form.groups; g++) mixture_copy_component(&to, g, from, g < other ? g : group);
  to.weights[other] = to.weights[group] /= 2;
  split_labels(view, group, other, turns, stream, labels, work);
  return to;
}

Mixture move_reload(const Mixture *from, int first, int end, Stream *stream, double *values) {
  Mixture to = mixture_in(from->form, values);
  int p = from->form.columns;
  mixture_copy(&to, from);
  for (int j = 0; j < p; j++) {
    for (int g = first; g < end; g++)
      mixture_spread(&to, g)[j] = mixture_covariance(from, g, j, j) / 2;
    double size = sqrt(mixture_spread(&to, first)[j] / from->form.rank);
    for (size_t k = 0; k < (size_t)from->form.rank; k++) {
      double loading = size * stream_normal(stream);
      for (int g = first; g < end; g++) mixture_loadings(&to, g)[k * p + j] = loading;
    }
  }
  return to;
}
