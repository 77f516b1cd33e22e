#include "mixture/model/model.h"

#include <stdlib.h>

bool model_is_dense(const Model *model) {
  return model->structure == STRUCTURE_EIGEN && model->orientation != LEVEL_NONE;
}

int model_family(const Model *model) {
  return 2 * (model->structure == STRUCTURE_FACTOR) + (model->tails != LEVEL_NONE);
}

Model model_simplified(Model model) {
  Level *switches[] = {&model.volume, &model.shape, &model.orientation, &model.tails};
  for (int i = 0; i < 4; i++)
    if (model.groups == 1 && *switches[i] == LEVEL_FREE) *switches[i] = LEVEL_SHARED;
  if (model.blocks->numbers == 1 && model.structure == STRUCTURE_EIGEN) {
    model.shape = LEVEL_NONE;
    model.orientation = LEVEL_NONE;
  }
  return model;
}

bool model_equal(const Model *a, const Model *b) {
  return a->structure == b->structure && model_distance(a, b) == 0;
}

bool model_is_nested(const Model *inner, const Model *outer) {
  return model_family(inner) == model_family(outer) && inner->groups == outer->groups &&
         inner->volume <= outer->volume && inner->shape <= outer->shape &&
         inner->orientation <= outer->orientation && inner->tails <= outer->tails &&
         inner->factors <= outer->factors;
}

static int gap(int a, int b) {
  return abs(a - b);
}

int model_distance(const Model *a, const Model *b) {
  return gap(a->volume, b->volume) + gap(a->shape, b->shape) + gap(a->orientation, b->orientation) +
         gap(a->tails, b->tails) + gap(a->groups, b->groups) + gap(a->factors, b->factors);
}

uint64_t model_identity(const Model *model) {
  uint64_t switches = model->structure << 8 | model->volume << 6 | model->shape << 4 |
                      model->orientation << 2 | model->tails;
  return switches << 48 | (uint64_t)model->groups << 24 | model->factors;
}
