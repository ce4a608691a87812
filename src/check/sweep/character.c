/* What the variants of a case keep: its rank, its broadcasts and its kernel's demands. */
#include "base/integer.h"
#include "check/sweep/variant.h"
#include "plan/user.h"

#include <stdlib.h>
#include <string.h>

bool character_knows_stride(const struct character *character, int tensor, int dimension) {
    const struct bench_case *c = character->c;
    if (!c->kernel)
        return true;
    char *name = xprintf("%s.stride[%d]", c->tensors[tensor].name, dimension);
    bool known = user_kernel_uses(c->kernel, name);
    free(name);
    return known;
}

uint64_t character_aligned_elements(const struct character *character, int tensor) {
    uint64_t bytes = (uint64_t)dtypes[character->c->tensors[tensor].dtype].bytes;
    return max_u64(character->demands.align / bytes, 1);
}

int character_inner_dimension(const struct character *character, const struct shape *shape) {
    return character->is_flat ? shape->rank - 1 : character->varying[character->varying_count - 1];
}

bool tensor_is_packed(const struct bench_case *c, int tensor) {
    int owner = c->tensors[tensor].owner;
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].owner == owner &&
            c->tensors[t].layout.offset != c->tensors[owner].layout.offset)
            return true;
    return false;
}

bool buffer_is_written(const struct bench_case *c, int tensor) {
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_output && c->tensors[t].owner == c->tensors[tensor].owner)
            return true;
    return false;
}

static bool is_flat(const struct character *character) {
    const struct bench_case *c = character->c;
    if (c->kernel && user_kernel_uses(c->kernel, "shape"))
        return false;
    for (int t = 0; t < c->tensor_count; t++) {
        const struct layout *layout = &c->tensors[t].layout;
        uint64_t count = shape_count(&layout->shape);
        if (c->tensors[t].packed_bits)
            continue;
        if (!layout_is_contiguous(layout) || (count != c->count && count != 1) ||
            tensor_is_packed(c, t))
            return false;
        for (int d = 0; c->kernel && d < c->shape.rank; d++)
            if (character_knows_stride(character, t, d))
                return false;
    }
    return true;
}

struct character character_of(const struct bench_case *c) {
    struct character character = {.c = c};
    if (c->kernel)
        character.demands = (struct demands){
            .align = c->kernel->requirements.align,
            .multiple_of = c->kernel->requirements.multiple_of,
            .min_size = c->kernel->requirements.min_size,
            .max_size = c->kernel->requirements.max_size,
            .finite = c->kernel->requirements.finite,
        };
    character.is_flat = c->shape.rank == 0 || is_flat(&character);
    character.rank = character.is_flat ? 1 : c->shape.rank;
    /* Where the case's extent is 1, nothing says which tensors would broadcast. */
    for (int d = 0; d < character.rank && !character.is_flat; d++)
        if (c->shape.extents[d] != 1)
            character.varying[character.varying_count++] = d;
    if (character.varying_count == 0)
        character.varying[character.varying_count++] = character.rank - 1;
    return character;
}

struct variant variant_of_case(const struct bench_case *c) {
    struct variant variant = {.shape = c->shape};
    for (int t = 0; t < c->tensor_count; t++)
        variant.tensors[t].offset = tensor_is_packed(c, t) ? 0 : c->tensors[t].layout.offset;
    return variant;
}

bool variant_conform(const struct character *character, struct variant *variant) {
    const struct demands *demands = &character->demands;
    struct shape *shape = &variant->shape;
    if (shape->rank == 0 || shape_count(shape) == 0)
        return shape_count(shape) >= demands->min_size;

    int64_t *inner = &shape->extents[character_inner_dimension(character, shape)];
    int64_t *outer = &shape->extents[character->varying[0]];
    uint64_t multiple = max_u64(demands->multiple_of, 1);
    if (inner != outer)
        *inner = (int64_t)round_up((uint64_t)*inner, multiple);
    /* Added to, not raised to, the least size: small sizes stay different from each other. */
    if (shape_count(shape) < demands->min_size)
        *outer += (int64_t)cdiv(demands->min_size, shape_count(shape) / (uint64_t)*outer) - 1;
    *inner = (int64_t)round_up((uint64_t)*inner, multiple);
    return !demands->max_size || shape_count(shape) <= demands->max_size;
}
