// The densities that there are, and the terms that a model has.
#pragma once

#include "mixture/density/density.h"

// The density of this name, or NULL.
const Density *density_named(const char *name);

Form model_form(const Model *model);

// The number of free parameters.
double model_parameter_count(const Model *model);

// Whether the data can support the model at all. It also sets the model's borrowers.
FitStatus model_check(Model *model, const Problem *problem);
