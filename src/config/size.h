/* Sizes: 1000, "256Mi", "2^28", "1GiB", and ranges of them. */
#pragma once

#include "base/json.h"
#include "tensor/tensor.h"

struct size {
    number amount;
    bool in_bytes;
};

struct size_range {
    struct size from, to;
    number factor;
};

/* Reads the spelling only: the amount may be any number. */
bool size_read(const cJSON *item, struct size *size, struct error *err);
/* The vector of that many elements, or bytes of this dtype. */
bool size_to_shape(const cJSON *item, enum dtype dtype, struct shape *shape, struct error *err);
bool size_read_range(const cJSON *object, struct size_range *range, struct error *err);
/* The amount after that many steps. It may repeat, and goes on past the end. */
number size_range_at(const struct size_range *range, int step);
bool size_check_limit(const struct shape *shape, struct error *err);
