#include "dp/blocked/opening.h"

#include "dp/model/regression.h"
#include <math.h>

// Returns the variance that the factors add to each cell, in units of its noise.
static double offer_factors(Chain *chain, size_t row, uint8_t *strengths, double *scores) {
  const Prior *prior = &chain->clusters.prior;
  const Cluster *own = &chain->clusters.each[chain->labels[row]];
  double variance = 0;
  for (int h = 0; h < prior->rank; h++) {
    bool is_alone = own->size == 1;
    strengths[h] = is_alone ? own->strengths[h] : regression_prior_strength(&chain->stream);
    scores[h] =
        is_alone ? chain->blocked->scores[row * prior->rank + h] : stream_normal(&chain->stream);
    variance += regression_loading_variance(prior, strengths[h]) * scores[h] * scores[h];
  }
  return variance;
}

// Factors only widen a first row's t density, so the row is drawn in toward the mean instead.
// docs/dirichlet-methods.md: Factors.
static void offer_with_factors(Chain *chain, const Batch *batch, const Student *empty,
                               Offers *offers) {
  const Prior *prior = &chain->clusters.prior;
  Tile given = batch->numbers, shrunk = given;
  shrunk.values = chain->tile;
  double shrinkages[TILE_ROWS] = {0};
  for (int i = 0; i < batch->count; i++) {
    double variance =
        offer_factors(chain, batch->index[i], offers->strengths[i], offers->scores[i]);
    shrinkages[i] = 1 / sqrt(1 + variance * empty->join.step);
  }
  for (int j = 0; j < given.columns; j++)
    for (int i = 0; i < given.rows; i++)
      tile_column(shrunk, j)[i] =
          prior->mean[j] + shrinkages[i] * (tile_column(given, j)[i] - prior->mean[j]);
  prior->kernel->logs(shrunk, empty, NULL, 0, offers->log_densities);
  for (int i = 0; i < batch->count; i++)
    offers->log_densities[i] += given.columns * log(shrinkages[i]);
}

void opening_offer(Chain *chain, const Batch *batch, Offers *offers) {
  const Clusters *clusters = &chain->clusters;
  const Student *empty = &clusters->each[clusters->count].student;
  if (clusters->prior.rank)
    offer_with_factors(chain, batch, empty, offers);
  else
    clusters->prior.kernel->logs(batch->numbers, empty, NULL, 0, offers->log_densities);
}

Status opening_accept(Run *run, Chain *chain, const Batch *batch, const Offers *offers,
                      int position) {
  size_t row = batch->index[position], rank = chain->clusters.prior.rank;
  chain->labels[row] = chain->clusters.count;
  Status status = chain_open(run, chain);
  if (status) return status;
  for (size_t h = 0; h < rank; h++) {
    chain->clusters.each[chain->labels[row]].strengths[h] = offers->strengths[position][h];
    chain->blocked->scores[row * rank + h] = offers->scores[position][h];
    chain->blocked->score_deviations[row * rank + h] = 0;
  }
  return STATUS_OK;
}
