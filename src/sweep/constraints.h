/* What every variant of a case must keep, because the code under test may have it built in. */
#pragma once

#include "subject/subject.h"

struct constraints {
    const struct bench_case *c;
    struct subject_traits traits;
    struct requirements requirements; /* The kernel's, less those that the fixed extents meet. */
    bool is_flat;          /* Only the element count matters, so variants may have any rank. */
    int varying[MAX_RANK]; /* The dimensions whose extents may change, outermost first. */
    int varying_count;
    uint64_t fixed_elements; /* The product of the other extents. */

    /* Sets of tensors, in which bit t stands for tensor t. */
    unsigned
        summed; /* Their values reach a sum, and so only rows of a chosen kind tell anything. */
    unsigned reduced;    /* They reach a reduction of any kind. */
    unsigned subscripts; /* Their values reach a subscript. */
    unsigned
        tables; /* Subscripted, and may have another number of rows: `table_rows` in the case. */
    uint64_t table_rows;
};

struct constraints constraints_of(const struct bench_case *c, const struct device_facts *facts);
/* Sets the members on reductions and subscripts. */
void constraints_add_stages(struct constraints *constraints);
/* Whether the input picks rows of the tables. */
bool tensor_picks_rows(const struct constraints *constraints, int tensor);
/* How many of its elements that many bytes hold, and at least one. */
uint64_t elements_in(const struct tensor *tensor, uint64_t bytes);
/* The least step, in a tensor's elements, that keeps the alignment that the kernel requires. */
uint64_t aligned_elements(const struct constraints *constraints, int tensor);
bool dimension_may_vary(const struct constraints *constraints, int dimension);
/* The dimension that `multiple_of` speaks of, in one of the case's variants. */
int inner_dimension(const struct constraints *constraints, const struct shape *shape);
/* Whether a variant has one extent in effect, which `min_size` and `max_size` then limit. */
bool extent_is_size(const struct constraints *constraints);
/* Whether different tensors lie side by side in this one's buffer, as the halves of a row do. */
bool tensor_shares_rows(const struct bench_case *c, int tensor);
/* Whether it shares a buffer with elements of another width, as the fields of ggml's blocks do.
 * Only the number of such structs can change. */
bool tensor_is_field(const struct bench_case *c, int tensor);
/* Aliases move with their owner. Bit masks, swizzled scales and fields have one layout. */
bool tensor_is_movable(const struct bench_case *c, int tensor);
/* Whether an output lies in this tensor's buffer. */
bool buffer_is_written(const struct bench_case *c, int tensor);
