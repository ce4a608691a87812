/* Notes on results that are right by the formula as written, and yet far from the true value. */
#pragma once

#include "check/formula/strip.h"
#include "check/totals.h"

/* The relative error from which a result counts as far. */
double instability_threshold(const struct analysis *analysis);
/* Whether the result is far from a true value that the dtype holds with all its bits. */
bool instability_shows(const struct analysis *analysis, enum dtype dtype,
                       const struct judgement *judgement);
/* Why such a result is far; INSTABILITY_CAUSES where it is for none of those reasons. */
enum instability instability_cause(const struct strip *strip, size_t lane, int tensor,
                                   const struct judgement *judgement);

/* Adds a note for each cause that has an example. */
void instability_report(const struct bench_case *c, const struct totals *totals,
                        struct result *result);
