/* A variant: what the sweep changes in a case. It is plain data, so it travels to the worker. */
#pragma once

#include "config/config.h"
#include "ops/rows.h"
#include "sweep/constraints.h"

enum sweep_level { SWEEP_NONE, SWEEP_USUAL, SWEEP_LARGE, SWEEP_EXHAUSTIVE };

/* How a variant is run and judged. */
enum sweep_mode {
    MODE_PLAIN,      /* As `verify` would. */
    MODE_REPEATS,    /* With many more launches. */
    MODE_GUARD_PAGE, /* In buffers that end at an unmapped page. */
    MODE_TWO_CALLS,  /* Against the next call's random numbers. */
    MODE_MANY_SEEDS, /* A permutation, whose orders must be equally likely. */
    MODE_BATCHES,    /* Each row alone, against itself among others. */
    MODE_COUNT,
};

enum arrangement {
    ARRANGE_AS_GIVEN, /* The case's order, gaps and directions, fitted to the variant's shape. */
    ARRANGE_CONTIGUOUS,
    ARRANGE_TRANSPOSED,
    ARRANGE_CHANNELS_LAST, /* Dimension 1 is the fastest. */
    ARRANGE_SWAPPED,       /* Dense rows, with the two dimensions before them swapped. */
    ARRANGE_PADDED,        /* A gap after each step of the slowest dimension. */
    ARRANGE_PADDED_ROWS,   /* A gap after each row. */
    ARRANGE_GAPPED,        /* Every other element. */
    ARRANGE_COUNT,
};

/* How a tensor is laid out. In the two masks, bit d stands for the variant's dimension d. */
struct view_choice {
    enum arrangement arrangement;
    uint8_t reversed, broadcast;
};

/* After a failure, the rest of its group is left out. */
enum variant_group {
    GROUP_SMALL_SIZES,
    GROUP_ROW_LENGTHS,
    GROUP_ROW_VALUES,
    GROUP_SUBSCRIPTS,
    GROUP_ALIGNMENTS,
    GROUP_LAYOUTS,
    GROUP_SPECIAL_VALUES,
    GROUP_GUARD_PAGES,
    GROUP_REPEATS,
    GROUP_PARAMS,
    GROUP_GRID_SIZES,
    GROUP_VALUES,
    GROUP_BATCHES,
    GROUP_SEEDS,
    GROUP_LARGE_SIZES,
    GROUP_COUNT,
};

/* What a variant may change beside the shape. */
enum variant_change {
    CHANGE_MODE,
    CHANGE_PARAMS,
    CHANGE_VALUES, /* And the kinds of rows, and how subscripts are drawn. */
    CHANGE_DIRECTION,
    CHANGE_LAYOUT,
    CHANGE_OFFSET,
    CHANGE_COUNT,
};

enum { ALL_TENSORS = -1 };

enum value_choice {
    VALUES_AS_GIVEN,
    VALUES_SPECIAL,    /* In all pairs. */
    VALUES_ONE_INPUT,  /* Every pattern of a narrow input, or every exponent of a wide one. */
    VALUES_ALL_INPUTS, /* Each draws from those at random. */
    VALUES_EXHAUSTIVE,
    VALUES_FILL,
};

struct variant {
    enum sweep_mode mode;
    struct shape shape;
    struct {
        struct view_choice view; /* An alias follows its owner in these two. */
        int64_t offset;
        uint64_t fill_bits;
    } tensors[MAX_TENSORS];
    enum value_choice values;
    int input;           /* VALUES_ONE_INPUT: which, */
    uint64_t positions;  /* and how many values it gets. */
    struct row_mix rows; /* The data of a reduction. Its round counts on from the variant's. */
    enum subscript_draw draw;
    uint64_t table_rows; /* Of the constraints' tables; 0 for the case's own. */
    /* Values that do not fit one launch go on in the next round. */
    uint64_t round, more_rounds;
    struct {
        int index; /* Among the case's params. */
        number value;
    } params[2];
    int param_count;
    bool seeks_remedy; /* Its mismatches count toward the case's, which a change may yet cover. */
    bool is_large;     /* Takes seconds to run. */
    bool is_telling;   /* Among the few of its group that find most faults, and so run first. */
    enum variant_group group;
};

/* The case as it is. */
struct variant variant_of_case(const struct bench_case *c);
/* Grows or cuts the shape to meet the kernel's `requires`. False when it cannot. */
bool variant_conform(const struct constraints *constraints, struct variant *variant);
/* Takes a change back, for one tensor or ALL_TENSORS. False where there was none. */
bool variant_undo(struct variant *variant, enum variant_change change, int tensor);
/* Rows of the plain kinds are ordinary data for this purpose: they only make a sum exact. */
bool variant_has_extreme_values(const struct variant *variant);
bool variant_has(const struct variant *variant, enum variant_change change, int tensor);
/* False where an extent's expression gives no count at the variant's shape. */
bool variant_tensor_shape(const struct constraints *constraints, const struct variant *variant,
                          int tensor, struct shape *shape);
struct layout variant_layout(const struct constraints *constraints, const struct variant *variant,
                             int tensor);
/* The elements of its largest tensor, or of its shape if that has more. */
uint64_t variant_footprint(const struct constraints *constraints, const struct variant *variant);
/* Equal for variants that run the same thing. */
uint64_t variant_hash(const struct constraints *constraints, const struct variant *variant);

/* The case that the variant runs. It keeps the base case's id, and has no JSON. */
struct bench_case variant_case(const struct constraints *constraints, const struct variant *variant,
                               struct arena *arena);

/* Whether any of its elements is also another input's, or another of its own. */
bool tensor_shares_elements(const struct bench_case *c, int tensor);

/* A param's value can decide a formula's types, so a variant that sets one starts from the case as
 * the parser reads it with that value. Adds that case to the list; false if it is refused. */
bool variant_read_with_params(const struct bench_case *c, const struct variant *variant,
                              struct case_list *list);

struct reproducer {
    const char *id, *config;
    bool has_values; /* False where the sweep's values are too many to list. */
};

struct reproducer variant_reproducer(const struct constraints *constraints,
                                     const struct variant *variant, struct arena *arena);
