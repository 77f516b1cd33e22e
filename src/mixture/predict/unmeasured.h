// Prediction where a component never had some column, so that its parameters there are guesses.
#pragma once

#include "mixture/predict/assign.h"

// As mixture_assign, in which a cell does not count for a component that never had its column.
//
// The components that know least take their posterior first, from the cells that all know. The rest
// divide what is left in the same way. The log density is that of the first step. Such a cell is
// not imputed. `is_unmeasured` is components x columns; the labels must be wanted. It takes up to
// two passes for each component.
Status unmeasured_assign(Run *run, const Rows *rows, const Mixture *mixture,
                         const bool *is_unmeasured, Assignment *assignment);
