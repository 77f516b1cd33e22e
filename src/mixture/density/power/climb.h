// The M-step for the powers, which has no closed form. These serve as a Density's hooks.
#pragma once

#include "mixture/density/power/bent.h"

void *power_new_cache(Arena *arena, const Term *term, const Rows *rows);
bool power_prepare(TermPoint *point, double *log_constants);
size_t power_count_statistics(const Term *term, const Rows *rows);
void power_add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums);
void power_open(Arena *arena, const Term *term, Estimator *estimator);
void power_update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to);
void power_venture(const Estimator *estimator, const TermPoint *from, TermPoint *to);
FitStatus power_realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                        TermPoint *point);
