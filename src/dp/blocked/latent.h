// What the blocked sampler draws for the rows once they have their clusters: the tails of those,
// each row's scale, its scores on the factors, and its missing cells.
#pragma once

#include "dp/blocked/blocked.h"

// The numbers of work space that the next function takes.
size_t latent_work(const Rows *rows, const Term *term);

// After the E-step: gives the batch's gaps and scores their conditional means, and draws their
// deviations. A row that has just opened a cluster keeps its scores.
void latent_expect(Chain *chain, const TermPoint *point, const Batch *batch, double *work);

// After all batches. The tails are drawn with the scales and the gaps integrated out. O(n).
Status latent_draw_tails(Run *run, Chain *chain);

// Last: the scales, and then the scores and the gaps. O(n p).
void latent_draw_rows(Chain *chain);
