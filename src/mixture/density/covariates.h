// What others need of the term that makes the groups' weights depend on covariates.
#pragma once

#include "data/rows.h"
#include "mixture/model/mixture.h"

// Writes the chance of each group in one row. Without the term or the covariates, those are the
// mixture's weights.
void covariates_chances(const Mixture *mixture, const Covariates *covariates, size_t row,
                        double *chances);

// Turns the term's parameters, if there is one, into the coefficients that users read: of the log
// odds against the first group, in the covariates' own units. The result is no longer a density.
void covariates_report(Mixture *mixture, const Covariates *covariates);
