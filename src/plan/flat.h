/* The route of the flat skeleton: a row for each contiguous run of the output. */
#pragma once

#include "plan/route.h"

struct route flat_route(const struct bench_case *c, const struct space *space);
