// A model is a density times a covariance structure, each with a few switches.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { LEVEL_NONE, LEVEL_SHARED, LEVEL_FREE } Level;

typedef enum {
  STRUCTURE_EIGEN,  // covariance = volume x orientation x shape x orientation'
  STRUCTURE_FACTOR, // covariance = loadings x loadings' + volume x shape
} StructureKind;

typedef struct {
  StructureKind structure;
  Level volume;      // shared or free
  Level shape;       // a diagonal of determinant 1; none is the identity
  Level orientation; // none is the axes; of a factor structure, the loadings
  Level tails;       // the degrees of freedom of a t density; none is Gaussian
  int groups;
  int factors; // 0 for an eigen structure
} Model;

// The number of free parameters on `columns` columns.
double model_parameter_count(const Model *model, int columns);

// Whether each component has a full matrix, rather than a diagonal and loadings.
bool model_is_dense(const Model *model);

// The simplest model that describes the same mixtures: with one group, say, free is shared.
Model model_simplified(Model model, int columns);

bool model_equal(const Model *a, const Model *b);

// Whether every mixture of `inner` is one of `outer`, with the same density and structure.
bool model_is_nested(const Model *inner, const Model *outer);

// The number of steps between two models: one for each level of each switch, group and factor.
int model_distance(const Model *a, const Model *b);

// A number that no other model has.
uint64_t model_identity(const Model *model);
