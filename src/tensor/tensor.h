/* A tensor of a case: its type, its place in memory and where its data come from. */
#pragma once

#include "tensor/accuracy.h"
#include "tensor/dtype.h"
#include "tensor/grouping.h"

enum { MAX_INPUTS = 8, MAX_TENSORS = 16 };

enum data_kind { DATA_RANDOM, DATA_RANGE, DATA_FILL, DATA_GENERATED, DATA_VALUES, DATA_FILE };

struct data_source {
    enum data_kind kind;  /* DATA_RANDOM is the dtype's default: signed, with no short period. */
    bool avoid_zero;      /* Random data of a divisor. */
    bool whole;           /* DATA_RANGE: each value is rounded down. `low` is whole. */
    bool is_bits;         /* The fill, the values or the file are the bit patterns of the dtype. */
    bool may_be_bits;     /* A file of integers that is converted by value, perhaps by mistake. */
    number low, high;     /* DATA_RANGE: [low, high). */
    number fill;          /* DATA_FILL */
    const number *values; /* DATA_VALUES: one for each element, in logical order. */
    const char *path;     /* DATA_FILE: an absolute path. */
    /* DATA_RANGE of subscripts. */
    bool follows_extent;     /* The range is that of the dimension, and not the config's. */
    unsigned distinct_along; /* Bit d: along these dimensions, only negative values repeat. */
    enum subscript_draw { DRAW_EVENLY, DRAW_ENDS, DRAW_REPEATS } draw;
    /* DATA_GENERATED: the bits of an element, from its logical index. Thread-safe. */
    uint64_t (*generate)(const void *context, uint64_t index);
    const void *context;
};

/* From the case's seed, as against given by the config or chosen by the sweep. */
static inline bool data_are_drawn(const struct data_source *data) {
    return data->kind == DATA_RANDOM || data->kind == DATA_RANGE;
}

/* How a store rounds a value halfway between two of its dtype's. An integer is truncated, unless
 * it has one of the last two. */
enum tie_rule { TIES_AS_USUAL, TIES_AWAY, TIES_TOWARD_ZERO, TIE_RULE_COUNT };
/* As a config writes them. */
extern const char *const tie_rule_names[TIE_RULE_COUNT];

struct tensor {
    const char *name;
    enum dtype dtype;
    int owner; /* The tensor in whose buffer it lies: its own index, unless it is an alias. */
    struct data_source data;
    struct tolerance tolerance; /* An output's own. See case_tolerance. */

    struct layout layout; /* At its own shape. See tensor_grouping. */
    /* Of a tensor with one element for each block or row of the case. All 0 for any other. */
    struct grouping blocks;
    /* Extents that follow the case's shape, as expressions such as "shape[1]"; else NULL. */
    const char *extent_texts[MAX_RANK];
    unsigned squeezed;  /* Bit d: the config's shape leaves out dimension d, whose extent is 1. */
    bool has_own_shape; /* Only subscripts reach it, so its shape need not suit the case's. */
    /* A bit mask: a contiguous u8 vector in which logical element i is bit i % 8 of byte i / 8. */
    bool packed_bits;
    bool high_nibble_first; /* Of elements of half a byte: the even one is in the high half. */
    bool is_swizzled; /* Its layout is contiguous, and storage.h says where that really lies. */

    bool is_input, is_output; /* Both, for an input that an expression assigns to. */
    bool is_zeroed;           /* An output that the caller clears before each launch. */
    bool overflows;           /* An fp8 output that gives infinity or NaN where others saturate. */
    enum tie_rule ties;       /* Of an output. */
};

/* Whether two tensors of a case have a byte in common. */
bool tensors_overlap(const struct tensor *a, const struct tensor *b);

static inline bool tensor_has_blocks(const struct tensor *tensor) {
    return tensor->blocks.lengths[0] != 0;
}

/* Which elements of a case of this shape share one of the tensor's. In 8 x 64, a bias of 64 gives
 * {WHOLE_AXIS, 1}, and scales with a block of 32 give {1, 32}. Not for one with its own shape. */
struct grouping tensor_grouping(const struct tensor *tensor, const struct shape *shape);
/* Its layout at the case's rank, with a stride of 0 where it broadcasts. Along blocks, a step is a
 * block. A tensor with its own shape keeps it. */
struct layout tensor_expand(const struct tensor *tensor, const struct shape *shape);
/* Its layout without the squeezed dimensions, as its user sees it. */
struct layout tensor_as_declared(const struct tensor *tensor);

/* The shape of its logical elements, in a case of this shape. A bit mask has the case's. */
static inline struct shape tensor_logical_shape(const struct tensor *tensor,
                                                const struct shape *shape) {
    return tensor->packed_bits ? *shape : tensor->layout.shape;
}

/* The type of its logical elements: a bit mask's are bools. */
static inline enum dtype tensor_element_type(const struct tensor *tensor) {
    return tensor->packed_bits ? DTYPE_BOOL : tensor->dtype;
}
