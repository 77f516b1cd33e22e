#include "dp/model/categories.h"

#include <float.h>
#include <math.h>

// The rows that the prior is worth in a column: uniform, for two equally common levels.
static const double PRIOR_ROWS = 2;

// Replaces the weights by their shares of `total`.
static void share_out(double *weights, int count, double total) {
  double sum = 0;
  for (int l = 0; l < count; l++) sum += weights[l];
  for (int l = 0; l < count; l++) weights[l] *= total / sum;
}

CategoryPrior categories_prior(Arena *arena, const Rows *rows) {
  if (rows->other_columns == 0) return (CategoryPrior){0};
  int numbers = rows_numbers(rows);
  CategoryPrior prior = {.columns = rows->other_columns, .levels = rows->levels + numbers};
  for (int j = 0; j < prior.columns; j++) prior.level_count += prior.levels[j];
  double *counts = arena_doubles(arena, prior.level_count);
  if (!counts) return prior;
  prior.rows = counts;
  for (int l = 0; l < prior.level_count; l++) counts[l] = 1; // so that none is impossible
  for (size_t i = 0; i < rows->data.rows; i++)
    categories_count(&prior, rows->data.values + numbers, i, 1, counts);
  for (int j = 0; j < prior.columns; j++) {
    share_out(counts, prior.levels[j], PRIOR_ROWS);
    counts += prior.levels[j];
  }
  return prior;
}

void categories_count(const CategoryPrior *prior, const double *const *codes, size_t row,
                      double weight, double *counts) {
  for (int j = 0; j < prior->columns; j++) {
    if (!isnan(codes[j][row])) counts[(int)codes[j][row]] += weight;
    counts += prior->levels[j];
  }
}

// docs/dirichlet-methods.md: Tails, gaps and categories.
double categories_score(const CategoryPrior *prior, const double *counts) {
  double score = 0;
  int sign = 0;
  for (int j = 0, first = 0; j < prior->columns; first += prior->levels[j++]) {
    double total = 0;
    for (int l = first; l < first + prior->levels[j]; l++) {
      if (counts[l] == 0) continue;
      total += counts[l];
      score += lgamma_r(prior->rows[l] + counts[l], &sign) - lgamma_r(prior->rows[l], &sign);
    }
    score -= lgamma_r(PRIOR_ROWS + total, &sign) - lgamma_r(PRIOR_ROWS, &sign);
  }
  return score;
}

double categories_predict(const CategoryPrior *prior, const double *const *codes, size_t row,
                          const double *counts, bool is_counted) {
  double sum = 0;
  for (int j = 0, first = 0; j < prior->columns; first += prior->levels[j++]) {
    if (isnan(codes[j][row])) continue;
    int level = first + (int)codes[j][row];
    double total = PRIOR_ROWS;
    for (int l = first; l < first + prior->levels[j]; l++) total += counts[l];
    sum += log((prior->rows[level] + (counts[level] - is_counted)) / (total - is_counted));
  }
  return sum;
}

double categories_draw(const CategoryPrior *prior, const double *counts, Stream *stream,
                       double *probabilities) {
  for (int l = 0; l < prior->level_count; l++) {
    double shape = prior->rows[l] + counts[l];
    probabilities[l] = stream ? exp(stream_log_gamma(stream, shape)) + DBL_MIN : shape;
  }
  for (int j = 0, first = 0; j < prior->columns; first += prior->levels[j++])
    share_out(probabilities + first, prior->levels[j], 1);
  double log_chance = 0;
  for (int l = 0; l < prior->level_count; l++)
    if (counts[l] > 0) log_chance += counts[l] * log(probabilities[l]);
  return log_chance;
}
