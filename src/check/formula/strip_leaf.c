/* The nodes without arguments: inputs, constants, the index and random draws. */
#include "check/formula/integer_math.h"
#include "check/formula/strip.h"
#include "check/random/native.h"
#include "check/rounding.h"

static struct values filled(const struct node *node, union storage *storage) {
    if (dtype_is_float(node->type))
        return (struct values){storage->low, storage->low, storage->low, NULL};
    return (struct values){.integers = storage->integers};
}

static void read_input(const struct strip *strip, const struct node *node, union storage *storage) {
    const char *elements = strip->chunk->inputs[node->slot];
    elements += strip->first * (size_t)dtypes[node->type].bytes;
    if (dtype_is_float(node->type))
        dtype_decode_array(node->type, elements, strip->count, storage->low);
    else
        integer_math_unpack(node->type, elements, strip->count, storage->integers);
}

static void repeat(enum dtype type, number value, size_t count, union storage *storage) {
    value = dtype_round(type, value);
    for (size_t k = 0; k < count; k++)
        if (dtype_is_float(type))
            storage->low[k] = (double)value;
        else
            storage->integers[k] = integer_from_number(value);
}

/* A threshold is the value of its type that a kernel compares with. Any other literal is truly the
 * number that was written. */
static struct values repeat_constant(const struct strip *strip, const struct node *node,
                                     union storage *storage) {
    repeat(node->type, node->value, strip->count, storage);
    struct values values = filled(node, storage);
    if (!dtype_is_float(node->type) || node->unrounded == node->value ||
        strip->analysis->roles[node - strip->c->program->nodes].feeds_step)
        return values;
    EACH_LANE(strip->count) storage->best[k] = node->unrounded;
    values.best = storage->best;
    return values;
}

/* How many lanes from `first` on hold elements that follow each other, as a stream draws them. */
static size_t run_from(const struct strip *strip, size_t first, uint64_t *start) {
    *start = chunk_element(strip->chunk, strip->first + first);
    size_t count = strip->chunk->elements ? 1 : strip->count - first;
    while (first + count < strip->count &&
           chunk_element(strip->chunk, strip->first + first + count) == *start + count)
        count++;
    return count;
}

static void draw(const struct strip *strip, const struct node *node, union storage *storage) {
    for (size_t first = 0, count; first < strip->count; first += count) {
        uint64_t start;
        count = run_from(strip, first, &start);
        if (node->op == NODE_RAND)
            native_units(&strip->c->rng, node->type, node->slot, start, count,
                         storage->low + first);
        else
            native_gausses(&strip->c->rng, node->type, node->slot, start, count,
                           storage->best + first, storage->high + first);
    }
}

static struct values draw_normals(const struct strip *strip, const struct node *node,
                                  union storage *storage) {
    size_t count = strip->count;
    draw(strip, node, storage);
    EACH_LANE(count) {
        double error = storage->high[k];
        storage->low[k] = storage->best[k] - error;
        storage->high[k] = storage->best[k] + error;
    }
    round_array(node->type, storage->low, count, storage->low);
    round_array(node->type, storage->high, count, storage->high);
    return (struct values){storage->low, storage->high, storage->best, NULL};
}

bool strip_leaf_repeats(const struct strip *strip, const struct node *node, size_t earlier) {
    if (node->op != NODE_INPUT)
        return node->op == NODE_PARAM || node->op == NODE_CONSTANT || node->op == NODE_COUNT ||
               node->op == NODE_EXTENT;
    const char *elements = strip->chunk->inputs[node->slot];
    size_t bytes = (size_t)dtypes[node->type].bytes;
    return memcmp(elements + earlier * bytes, elements + strip->first * bytes,
                  strip->count * bytes) == 0;
}

struct values strip_leaf(const struct strip *strip, const struct node *node,
                         union storage *storage) {
    const struct bench_case *c = strip->c;
    size_t count = strip->count;
    switch (node->op) {
    case NODE_INPUT:
        read_input(strip, node, storage);
        break;
    case NODE_PARAM:
        repeat(node->type, c->params[node->slot].value, count, storage);
        break;
    case NODE_CONSTANT:
        return repeat_constant(strip, node, storage);
    case NODE_COUNT:
        EACH_LANE(count) storage->integers[k] = c->count;
        break;
    case NODE_EXTENT:
        EACH_LANE(count) storage->integers[k] = (uint64_t)c->shape.extents[node->slot];
        break;
    case NODE_INDEX:
        EACH_LANE(count) storage->integers[k] = chunk_element(strip->chunk, strip->first + k);
        break;
    case NODE_COORDINATE: {
        uint64_t step = shape_step(&c->shape, node->slot);
        uint64_t extent = (uint64_t)c->shape.extents[node->slot];
        for (size_t k = 0; k < count; k++)
            storage->integers[k] = chunk_element(strip->chunk, strip->first + k) / step % extent;
        break;
    }
    case NODE_RAND:
        draw(strip, node, storage);
        break;
    default:
        return draw_normals(strip, node, storage);
    }
    return filled(node, storage);
}
