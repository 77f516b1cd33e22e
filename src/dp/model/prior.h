// The prior of a DP mixture: the process, and a normal-inverse-Wishart base measure in standardized
// units. A diagonal covariance is the same thing column by column, with the same law for each
// variance. Vectors and matrices are padded as StudentKernels wants them.
#pragma once

#include "base/arena.h"
#include "data/ties.h"
#include "dp/process/process.h"
#include "kernels/kernels.h"

// What the caller asks for. Whatever is NULL or 0 takes its default, or is learned.
typedef struct {
  Process process;
  bool learns_alpha, is_dense, has_tails;
  int rank;
  double kappa, df;
  double firmness;            // degrees of freedom for a learned scale, beyond the fewest
  const double *mean, *scale; // in the data's own units; the scale is a whole matrix
} PriorChoice;

// Columns of categories, whose probabilities in a cluster are Dirichlet.
typedef struct {
  int columns, level_count;
  const int32_t *levels; // of each column
  const double *rows;    // the Dirichlet's parameter at each level, column after column
} CategoryPrior;

enum { MOST_FACTORS = 10 };

// A cluster's degrees of freedom are one of these. The first stands for a Gaussian, whose rows all
// have the scale 1.
enum { GAUSSIAN_TAIL, TAILS = 5 };
static const double TAIL_DF[TAILS] = {1e7, 16, 8, 4, 2};
static const double TAIL_CHANCES[TAILS] = {0.8, 0.05, 0.05, 0.05, 0.05};

typedef struct {
  Process process;
  bool has_tails;
  int rank; // the most factors of a cluster, whose diagonal is then its noise
  CategoryPrior categories;
  bool learns_alpha, learns_scale, is_dense;
  bool is_in_user_units; // its mean or scale was given, and so may not suit the data
  int columns;
  int order;           // of one inverse Wishart: all the columns, or 1
  size_t stride, size; // the numbers in a vector and in a matrix
  const StudentKernels *kernel;
  double kappa, df; // df is that of one inverse Wishart
  const double *mean;
  double *scale, log_det;
  double hyper_df, hyperscale; // a learned scale is Wishart(hyper_df, hyperscale I)
  const double *scale_floor;   // added to its diagonal, or tied rows could drive it to 0
  const double *size_terms;    // prior_size_term at 0, 1, 2, ..., or NULL
  double *work;                // PRIOR_WORK matrices, and then as many vectors
} Prior;

enum { PRIOR_WORK = 5 };

// The work vectors and matrices by their uses. The kernels may take the vectors before these, and a
// Wishart draw the matrices.
enum { WORK_RESIDUAL = 2, WORK_SUMS, WORK_ROW };
enum { WORK_PRECISIONS = 3, WORK_SCALE };

static inline size_t prior_diagonal(const Prior *prior, int column) {
  return prior->is_dense ? column * (prior->stride + 1) : (size_t)column;
}

static inline double *prior_work_matrix(const Prior *prior, int index) {
  return prior->work + index * prior->size;
}

static inline double *prior_work_vector(const Prior *prior, int index) {
  return prior_work_matrix(prior, PRIOR_WORK) + index * prior->stride;
}

// The prior for these data, given a sketch of each column. It fails if a given scale is not
// positive definite. O(columns^3) if dense.
Status prior_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                 const Sketch *sketches, Prior *prior);

// A prior with its own scale and work space. Test arena->failed afterwards.
Prior prior_copy(Arena *arena, const Prior *prior);

// Inverts a positive definite matrix in place, and gives its log determinant, or NaN if it is not
// one. Uses the first three work vectors. O(columns^3) if dense.
double prior_invert(const Prior *prior, double *matrix);

// The failure of a fit under this prior when its numbers stop being finite.
Status prior_breakdown(Run *run, const Prior *prior);

// Takes `scale`, which may be the prior's own. The log determinant is NaN if it is unusable.
void prior_set_scale(Prior *prior, const double *scale);

// What a cluster's size alone adds to the log of its marginal likelihood times its prior weight.
double prior_size_term(const Prior *prior, double size);

// Makes prior_size_term a look-up for whole sizes up to rows + 1. Test arena->failed afterwards.
void prior_tabulate(Arena *arena, Prior *prior, size_t rows);

// The log density of whatever is learned, on the logarithmic scale and but for a constant.
double prior_log_density(const Prior *prior);

// sum += a draw from Wishart(df, matrix), or without a stream its mean. Uses the first three work
// matrices. O(columns^3) if dense.
void prior_add_wishart(const Prior *prior, double df, const double *matrix, Stream *stream,
                       double *sum);
