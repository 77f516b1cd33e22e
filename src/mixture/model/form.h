// The form of a mixture: its terms, and where their named parameters lie in one run of numbers.
//
//   log p(row, component) = the sum of the terms
//
// The first term is the log weight, which a second may adjust by covariates. Each of the others is
// the log density of a block of columns.
//
// Those terms describe the groups. A last term may describe one more component, the background,
// over all the columns. Its first parameter is its weight, and the groups' weights, which still sum
// to 1, divide the rest.
#pragma once

#include "mixture/model/model.h"
#include <stddef.h>

// How many numbers one value of a parameter has.
typedef enum {
  ONE_NUMBER,
  PER_COLUMN,
  PER_COLUMN_PAIR,       // a symmetric matrix, whose lower triangle counts
  PER_FACTOR_AND_COLUMN, // `rank` rows
  PER_LEVEL,             // of each column in turn
  PER_COVARIATE,         // the term's columns are covariates, and none of the data's
} Extent;

// The components' values of a parameter follow one another.
typedef struct {
  const char *name; // no other term of a mixture uses it; NULL ends a list
  Extent extent;
  bool is_common;          // there is one value for all components
  bool is_beside_previous; // a component's value follows its value of the parameter before
} Parameter;

typedef struct {
  const struct Density *density;
  const Parameter *parameters;
  int first_column, columns;
  const int32_t *levels; // of its own columns, or NULL
  bool is_dense;         // a covariance is a full matrix, or else noise + loadings x loadings'
  int rank;              // the number of loadings; 0 leaves a diagonal
  bool is_background;
  int whole_columns;   // of a background: so many of its last columns hold codes or counts
  bool is_transformed; // the term before it hands it its cells
  int components;
  size_t offset, size; // of its numbers among the mixture's
} Term;

enum { MOST_TERMS = 5 + MOST_BLOCKS };

typedef struct {
  int groups, columns;
  int components; // the groups, and then the background if there is one
  int term_count;
  Term terms[MOST_TERMS];
  size_t size; // of all the terms' numbers
} Form;

// Component g's value of a parameter is `size` numbers from offset + g x stride, within its term.
typedef struct {
  size_t offset, stride, size;
} Place;

// Appends a term. It sets the term's components, offset and size.
void form_add(Form *form, Term term);

// The background's term, or NULL.
static inline const Term *form_background(const Form *form) {
  return form->components > form->groups ? &form->terms[form->term_count - 1] : NULL;
}

Form form_with_groups(const Form *form, int groups);

// The term that has a parameter of this name, or NULL.
const Term *form_find(const Form *form, const char *name);

// The term's parameter of this name, or NULL.
const Parameter *term_find(const Term *term, const char *name);

Place term_place(const Term *term, const Parameter *parameter);
