#include "sweep/constraints.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

uint64_t elements_in(const struct tensor *tensor, uint64_t bytes) {
    return max_u64(8 * bytes / (uint64_t)dtypes[tensor->dtype].bits, 1);
}

uint64_t aligned_elements(const struct constraints *constraints, int tensor) {
    return elements_in(&constraints->c->tensors[tensor],
                       max_u64(constraints->requirements.align, 1));
}

bool dimension_may_vary(const struct constraints *constraints, int dimension) {
    bool varies = constraints->is_flat;
    for (int k = 0; k < constraints->varying_count; k++)
        varies = varies || constraints->varying[k] == dimension;
    return varies;
}

int inner_dimension(const struct constraints *constraints, const struct shape *shape) {
    return constraints->is_flat ? shape->rank - 1
                                : constraints->varying[constraints->varying_count - 1];
}

bool extent_is_size(const struct constraints *constraints) {
    return constraints->is_flat || constraints->c->shape.rank == 1;
}

bool tensor_shares_rows(const struct bench_case *c, int tensor) {
    int owner = c->tensors[tensor].owner;
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].owner == owner &&
            c->tensors[t].layout.offset != c->tensors[owner].layout.offset)
            return true;
    return false;
}

bool tensor_is_field(const struct bench_case *c, int tensor) {
    for (const struct tensor *other = c->tensors; other < c->tensors + c->tensor_count; other++)
        if (other->owner == c->tensors[tensor].owner &&
            dtypes[other->dtype].bits != dtypes[c->tensors[tensor].dtype].bits)
            return true;
    return false;
}

static bool has_fields(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++)
        if (tensor_is_field(c, t))
            return true;
    return false;
}

bool tensor_is_movable(const struct bench_case *c, int tensor) {
    return c->tensors[tensor].owner == tensor && !c->tensors[tensor].packed_bits &&
           !c->tensors[tensor].is_swizzled && !tensor_is_field(c, tensor);
}

bool buffer_is_written(const struct bench_case *c, int tensor) {
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_output && c->tensors[t].owner == c->tensors[tensor].owner)
            return true;
    return false;
}

static bool is_any_set(const bool *flags, int count) {
    return memchr(flags, true, (size_t)count) != NULL;
}

/* A built-in kernel is compiled for whatever rank it is given. */
static bool is_flat(const struct constraints *constraints) {
    const struct bench_case *c = constraints->c;
    const struct subject_traits *traits = &constraints->traits;
    int rank = traits->compiles_per_layout ? 0 : c->shape.rank;
    for (int t = 0; t < c->tensor_count; t++) {
        const struct layout *layout = &c->tensors[t].layout;
        uint64_t count = shape_count(&layout->shape);
        if (!c->tensors[t].packed_bits &&
            (!layout_is_contiguous(layout) || (count != c->count && count != 1) ||
             c->tensors[t].is_swizzled || tensor_shares_rows(c, t) ||
             is_any_set(traits->receives_stride[t], rank)))
            return false;
    }
    /* A formula with `shape[k]` or `index[k]`, or a limit on one extent, needs the case's rank. */
    return !is_any_set(traits->receives_extent, rank) &&
           !(c->program && program_needs_rank(c->program)) &&
           !(c->shape.rank > 1 && traits->requirements.shape_rank > 0);
}

/* With `shape[1]` in `args`, the row length varies. The outermost extent varies too if the kernel
 * can work it out from `n`. An extent of 1 stays, since nothing says which tensors broadcast along
 * it. */
static void choose_varying(struct constraints *constraints) {
    const struct shape *shape = &constraints->c->shape;
    const bool *receives = constraints->traits.receives_extent;
    bool follows_n = constraints->traits.receives_count || !is_any_set(receives, shape->rank);
    for (int d = 0; d < shape->rank; d++) {
        if (shape->extents[d] == 1)
            continue;
        if ((follows_n || receives[d]) &&
            !(constraints->varying_count > 0 && has_fields(constraints->c)))
            constraints->varying[constraints->varying_count++] = d;
        else
            constraints->fixed_elements *= max_u64((uint64_t)shape->extents[d], 1);
        follows_n = false;
    }
    if (constraints->varying_count > 0)
        return;
    int last = shape->rank - 1;
    while (last > 0 && !receives[last])
        last--;
    constraints->varying[constraints->varying_count++] = last;
}

/* `x.shape[1]` in `args` is as good as `shape[1]`. */
static void add_tensors_extents(struct constraints *constraints) {
    const struct bench_case *c = constraints->c;
    for (const struct tensor *tensor = c->tensors; tensor < c->tensors + c->tensor_count; tensor++)
        for (int d = 0; d < c->shape.rank && shapes_equal(&tensor->layout.shape, &c->shape); d++) {
            char *name = xprintf("%s.shape[%d]", tensor->name, d);
            constraints->traits.receives_extent[d] |= subject_receives_param(c, name);
            free(name);
        }
}

/* Rows of half bytes cannot start within a byte, for a pointer or for a framework's tensor. */
static void keep_rows_in_whole_bytes(struct constraints *constraints) {
    const struct bench_case *c = constraints->c;
    int last = c->shape.rank - 1;
    if (!constraints->traits.is_user_code || last < 0 || c->shape.extents[last] % 2 != 0 ||
        (extent_is_size(constraints) && !constraints->traits.keeps_shapes) ||
        inner_dimension(constraints, &c->shape) != last)
        return;
    uint64_t *multiple = &constraints->requirements.multiple_of;
    for (int t = 0; t < c->tensor_count; t++)
        if (dtypes[c->tensors[t].dtype].bits < 8 && max_u64(*multiple, 1) % 2 != 0)
            *multiple = 2 * max_u64(*multiple, 1);
}

struct constraints constraints_of(const struct bench_case *c, const struct device_facts *facts) {
    struct constraints constraints = {
        .c = c, .traits = subject_describe(c, facts), .fixed_elements = 1};
    constraints.requirements = constraints.traits.requirements;
    constraints_add_stages(&constraints);
    add_tensors_extents(&constraints);
    constraints.is_flat = c->shape.rank == 0 || is_flat(&constraints);
    if (constraints.is_flat)
        constraints.varying_count = 1;
    else
        choose_varying(&constraints);
    if (constraints.requirements.multiple_of &&
        constraints.fixed_elements % constraints.requirements.multiple_of == 0)
        constraints.requirements.multiple_of = 0;
    keep_rows_in_whole_bytes(&constraints);
    return constraints;
}
