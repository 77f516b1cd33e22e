// A model: how many groups, which density each block of columns has, and what the groups share.
#pragma once

#include "mixture/model/prior.h"
#include <stdbool.h>
#include <stdint.h>

typedef enum { LEVEL_NONE, LEVEL_SHARED, LEVEL_FREE } Level;

typedef enum {
  STRUCTURE_EIGEN,  // covariance = volume x orientation x shape x orientation'
  STRUCTURE_FACTOR, // covariance = loadings x loadings' + volume x shape
} StructureKind;

enum { MOST_BLOCKS = 4 };

// Neighbouring columns that have one density.
typedef struct {
  const struct Density *density;
  int columns;
} Block;

// A component beside the groups, for the rows that belong to none.
typedef struct {
  const struct Density *density; // NULL if there is no such component
  // For a fit: the box that it covers, by the data's columns and as the analysis sees them.
  const double *low, *width;
  bool is_learned; // the box's volume is taken from the data
} Background;

// The data's columns. The plain numbers come first, and a model's switches describe those.
typedef struct {
  int numbers;
  const struct Density *transform; // of the plain numbers, or NULL
  int count;
  Block others[MOST_BLOCKS];
  const int32_t *levels; // for every column, how many categories it has or 0; NULL if none has any
  Background background;
  int covariates;                // the slopes of each group's log odds
  const struct Density *weights; // NULL for free weights
} Blocks;

typedef struct {
  const Blocks *blocks;
  int groups;
  StructureKind structure;
  Level volume;      // shared or free
  Level shape;       // a diagonal of determinant 1; none is the identity
  Level orientation; // none is the axes; of a factor structure, the loadings
  Level tails;       // the degrees of freedom of a t density; none is Gaussian
  // Known classes that have too few rows for a covariance of their own, and take the largest's.
  int borrowers;
  int factors;                 // 0 for an eigen structure
  const ConjugatePrior *prior; // NULL for maximum likelihood
  const struct Held *held;     // NULL if every parameter is free
} Model;

// How many values of a parameter there are among so many groups.
static inline int level_copies(Level level, int groups) {
  return level == LEVEL_FREE ? groups : level == LEVEL_SHARED;
}

static inline int model_components(const Model *model) {
  return model->groups + (model->blocks->background.density ? 1 : 0);
}

// Whether each component has a full matrix, rather than a diagonal and loadings.
bool model_is_dense(const Model *model);

enum { MODEL_FAMILIES = 4 };

// A number below MODEL_FAMILIES, which models share that have one structure and one density.
int model_family(const Model *model);

// The simplest model that describes the same mixtures: with one group, say, free is shared.
Model model_simplified(Model model);

// The rest compare models of the same blocks.

bool model_equal(const Model *a, const Model *b);

// Whether every mixture of `inner` is one of `outer`, with the same density and structure.
bool model_is_nested(const Model *inner, const Model *outer);

// The number of steps between two models: one for each level of each switch, group and factor.
int model_distance(const Model *a, const Model *b);

// A number that no other model has.
uint64_t model_identity(const Model *model);
