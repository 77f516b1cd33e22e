#include "mixture/model/form.h"

#include <string.h>

static size_t count_levels(const Term *term) {
  size_t count = 0;
  for (int j = 0; j < term->columns; j++) count += term->levels[j];
  return count;
}

static size_t value_size(const Term *term, const Parameter *parameter) {
  switch (parameter->extent) {
  case PER_COLUMN:
  case PER_COVARIATE:
    return term->columns;
  case PER_COLUMN_PAIR:
    return (size_t)term->columns * term->columns;
  case PER_FACTOR_AND_COLUMN:
    return (size_t)term->rank * term->columns;
  case PER_LEVEL:
    return count_levels(term);
  default:
    return 1;
  }
}

// The numbers of all parameters before `end`, or of all if that is NULL.
static size_t size_before(const Term *term, const Parameter *end) {
  size_t size = 0;
  for (const Parameter *parameter = term->parameters; parameter->name && parameter != end;
       parameter++)
    size += value_size(term, parameter) * (parameter->is_common ? 1 : term->components);
  return size;
}

Place term_place(const Term *term, const Parameter *parameter) {
  const Parameter *first = parameter;
  while (first->is_beside_previous) first--;
  Place place = {.offset = size_before(term, first), .size = value_size(term, parameter)};
  for (const Parameter *other = first; other == first || other->is_beside_previous; other++) {
    if (other < parameter) place.offset += value_size(term, other);
    if (!parameter->is_common) place.stride += value_size(term, other);
  }
  return place;
}

void form_add(Form *form, Term term) {
  term.components = term.is_background ? 1 : form->groups;
  form->components = form->groups + term.is_background;
  term.offset = form->size;
  term.size = size_before(&term, NULL);
  form->size += term.size;
  form->terms[form->term_count++] = term;
}

Form form_with_groups(const Form *form, int groups) {
  Form resized = *form;
  resized.groups = groups;
  resized.term_count = 0;
  resized.size = 0;
  for (int t = 0; t < form->term_count; t++) form_add(&resized, form->terms[t]);
  return resized;
}

const Parameter *term_find(const Term *term, const char *name) {
  for (const Parameter *parameter = term->parameters; parameter->name; parameter++)
    if (strcmp(parameter->name, name) == 0) return parameter;
  return NULL;
}

const Term *form_find(const Form *form, const char *name) {
  for (int t = 0; t < form->term_count; t++)
    if (term_find(&form->terms[t], name)) return &form->terms[t];
  return NULL;
}
