// A density: all that EM, the search and prediction know of one term of a mixture.
//
// A density is a file that fills in these hooks, and a row in table.c. weights.c is the shortest.
// A hook that is marked "may be NULL" is one that simple densities leave out.
#pragma once

#include "data/problem.h"
#include "mixture/density/batch.h"
#include "mixture/model/mixture.h"
#include "mixture/model/status.h"
#include "mixture/model/step.h"
#include "numeric/stream.h"

// A term at one value of its parameters.
typedef struct {
  Term term;
  double *parameters;
  const double *weights; // of the groups
  int groups;            // which is also the background's number among the components
  void *cache;           // what `prepare` works out from the parameters

  // After a pass over the rows.
  double *statistics;
  const Tally *tallies; // of each component

  // On EM's path. The coordinates have the parameters' layout, on a scale of the density's
  // choosing. EM extrapolates them, so their affine combinations must keep the model's constraints.
  double *coordinates;
  const double *coordinate_weights; // the weights among the mixture's coordinates
  double *memory;                   // where inner iterations resume
} TermPoint;

// What a term's M-step works with, over any number of runs.
typedef struct {
  const Problem *problem;
  const Model *model;
  // NULL, or the term's parameters with NaN for the free ones. The driver keeps the others at these
  // values, and `update` must give the free ones their maximum under that condition.
  double *held;
  // `open` may set the rest.
  void *state;
  size_t memory_size;    // of each TermPoint's memory
  int opening_steps;     // the most steps at held memberships that it takes to learn from nothing
  bool has_second_cycle; // the textbook step is AECM, with an E-step between its two cycles
  bool climbs_slowly;    // along ridges, so that a race must wait longer to judge a run
} Estimator;

// After a pass: the fraction of the rows that the groups' weights divide, which a background
// leaves.
static inline double grouped_fraction(const Estimator *estimator, const TermPoint *point) {
  if (model_components(estimator->model) == point->groups) return 1;
  return 1 - point->tallies[point->groups].count / estimator->problem->count;
}

// What a term says of each row, beyond its density. Any of these may be NULL.
typedef struct {
  // Each term adds how far the row lies from its most probable group, on the scale of a chi-square,
  // and that chi-square's degrees of freedom.
  double *distances, *dimensions;
  double *scores;   // rows x rank: the expected factors, averaged over the posterior
  double **imputed; // for each column: gaps get their expectation, as the analysis sees it
} Answers;

typedef struct Density {
  const char *name;

  // ---- Its parameters

  const Parameter *(*list_parameters)(const Term *term);
  // How many of them are free.
  double (*count_parameters)(const Term *term, const Model *model);

  // ---- The E-step

  // Room for `prepare`, and room for one thread's work on a batch. Either may be NULL.
  void *(*new_cache)(Arena *arena, const Term *term, const Rows *rows);
  void *(*new_scratch)(Arena *arena, const Term *term, const Batch *batch);
  // Fills the cache, and adds to each component's constant what its log density has for every row.
  // False if the parameters describe no density.
  bool (*prepare)(TermPoint *point, double *log_constants);
  // Adds the rest of each component's log density to batch->logs. May be NULL.
  void (*add_logs)(const TermPoint *point, Batch *batch, void *scratch);

  // ---- Its sufficient statistics, which are sums over the rows. All may be NULL.

  size_t (*count_statistics)(const Term *term, const Rows *rows);
  void (*add_statistics)(const TermPoint *point, Batch *batch, void *scratch, double *sums);
  // Turns the totals into what the coming cycle's updates read.
  void (*finish_statistics)(const Estimator *estimator, Cycle next, TermPoint *point);

  // ---- The M-step

  // Sets up the estimator. May be NULL.
  void (*open)(Arena *arena, const Term *term, Estimator *estimator);
  // Sets the coordinates nearest to a warm start, which is any mixture of these columns with as
  // many groups. Without one, every component gets those of the data as a whole.
  void (*start)(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                TermPoint *to);
  // Moves the coordinates of `to`, which arrive as those of `from`.
  void (*update)(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to);
  // After every term's update in a bold step: moves parameters that have no safe step, and with
  // them other terms' coordinates. Textbook EM tries such a step after its own. May be NULL.
  void (*venture)(const Estimator *estimator, const TermPoint *from, TermPoint *to);
  // Sets the parameters from the coordinates; `previous` is NULL at the start of a run. If this is
  // NULL the two are the same.
  FitStatus (*realize)(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                       TermPoint *point);
  // Replaces each 1 in `units` by the change in that coordinate that is as large as a mean's move
  // by its column's deviation. May be NULL.
  void (*find_units)(const Estimator *estimator, const Term *term, double *units);
  // What the objective has beyond the log-likelihood. May be NULL.
  double (*log_prior)(const Estimator *estimator, const TermPoint *point);

  // ---- What makes it degenerate. All may be NULL, and none may depend on units.

  // Before any fitting. It may adapt the model to the data.
  FitStatus (*check_model)(const Problem *problem, Model *model);
  // Before each pass: have the parameters reached the limit of the arithmetic?
  FitStatus (*check_parameters)(const Estimator *estimator, const TermPoint *point);
  // After each iteration: is the run on its way to a collapse?
  FitStatus (*check_path)(const Estimator *estimator, const TermPoint *point);
  // At the end of a run: is this maximum spurious?
  FitStatus (*check_maximum)(const Estimator *estimator, const TermPoint *point);
  // Of a transformation: turns a column's ties into those of its transformed values near one of
  // them, and returns the slope there.
  double (*see_ties)(const TermPoint *point, int column, double near, Ties *ties);
  // After a degenerate run: narrows its parameters' range and returns true, if that is a cure.
  bool (*restrain)(const Estimator *estimator, const TermPoint *point, FitStatus flaw);
  // Lifts that before another start.
  void (*release)(const Estimator *estimator);

  // ---- What a fit answers. All may be NULL.

  // For a batch after the E-step, with each row's most probable group.
  void (*answer)(const TermPoint *point, const Batch *batch, void *scratch, const double *labels,
                 const Answers *answers);
  // Turns a copy of the parameters into what `draw` reads. False if they describe no density.
  bool (*prepare_draws)(const Term *term, double *parameters);
  // Fills the term's cells of a row.
  void (*draw)(const Term *term, const double *parameters, int component, Stream *stream,
               double *cells);
} Density;
