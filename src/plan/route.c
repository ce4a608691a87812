#include "plan/route.h"

#include "base/integer.h"

#include <inttypes.h>
#include <string.h>

struct route route_start(const struct space *space, int vector) {
    struct route route = {.lead = space->lead, .vector = vector};
    memcpy(route.origins, space->origins, sizeof route.origins);
    return route;
}

static int modulo(int64_t value, int vector) {
    return (int)(value & (vector - 1));
}

bool route_columns_are_aligned(const struct route *route) {
    return !route->has_heads && !route->starts_anywhere;
}

/* The largest power of two, up to the vector, that divides every step of `track` less `weight`
 * times the lead's. */
static int common_factor(const struct route *route, const struct walk *walk, int track,
                         int64_t weight) {
    int64_t all = route->vector;
    for (const struct dimension *d = walk->dimensions; d < walk->dimensions + walk->rank; d++)
        all |= d->strides[track] - weight * d->strides[route->lead];
    return (int)(all & -all);
}

static int row_alignment(const struct route *route, int track, int64_t weight) {
    return (int)min_u64(common_factor(route, &route->tiles, track, weight),
                        common_factor(route, &route->rows, track, weight));
}

struct access route_access(const struct route *route, int track) {
    const struct walk *columns = &route->columns;
    if (route->vector == 1)
        return (struct access){.step = 1};

    int even_rank = walk_even_rank(columns, track);
    struct walk even = walk_part(columns, 0, even_rank);
    struct walk jumps = walk_part(columns, even_rank, columns->rank);
    struct access access = {.step = even_rank ? even.dimensions[0].strides[track] : 1,
                            .phase = PHASE_VARIES};
    if (jumps.rank && (!route_columns_are_aligned(route) || walk_count(&even) % route->vector))
        access.period = walk_count(&even);

    /* A head moves a pack's start against the track's direction. */
    int64_t shift = route->has_heads ? access.step : 0;
    if ((access.step == 1 || access.step == -1) && !access.period && !route->starts_anywhere &&
        row_alignment(route, track, shift) == route->vector &&
        common_factor(route, &jumps, track, 0) == route->vector)
        access.phase =
            modulo(route->origins[track] - shift * route->origins[route->lead] + (access.step < 0),
                   route->vector);
    return access;
}

void route_fit_vector(struct route *route, const struct bench_case *c) {
    if (!c->launch.vector) {
        /* Packs pay when the output can store them whole. Without them, a warp still coalesces. */
        int64_t run = walk_count(&route->columns);
        if (route_access(route, route->lead).step != 1)
            route->vector = 1;
        while (route->rows.rank && run < 2 * route->vector && run % route->vector)
            route->vector /= 2;
    }
    /* A random op gains more from packs that are aligned with the index: they share their words. */
    struct access lead = route_access(route, route->lead);
    route->has_heads = lead.step == 1 && lead.phase != 0 && !case_is_random(c);
}

static int head_alignment(const struct route *route) {
    return route->apron.columns ? route->apron.alignment : route->has_heads ? route->vector : 1;
}

int route_head(const struct route *route, int64_t tile, int64_t row) {
    int64_t start = route->origins[route->lead] + walk_offset(&route->tiles, route->lead, tile) +
                    walk_offset(&route->rows, route->lead, row);
    return modulo(start + route->apron.columns, head_alignment(route)) - route->apron.columns;
}

int64_t route_packs_per_row(const struct route *route) {
    if (route->apron.columns)
        return route->apron.packs;
    int alignment = row_alignment(route, route->lead, 0);
    int longest_head = route->vector - alignment + modulo(route->origins[route->lead], alignment);
    return (int64_t)cdiv(walk_count(&route->columns) + (route->has_heads ? longest_head : 0),
                         route->vector);
}

void emit_map(struct text *out, const struct walk *walk, int track) {
    const char *separator = "";
    int64_t divisor = 1, expected = 0;
    text_add(out, "Map<");
    for (const struct dimension *d = walk->dimensions; d < walk->dimensions + walk->rank; d++) {
        if (d->strides[track] != expected) {
            text_printf(out, "%sTerm<%" PRId64 ", %" PRId64 ">", separator, divisor,
                        d->strides[track] - expected);
            separator = ", ";
        }
        divisor *= d->extent;
        expected = d->strides[track] * d->extent;
    }
    text_add(out, ">");
}

void emit_coordinate(struct text *out, const struct walk *walk, int dimension) {
    struct walk marked = *walk;
    for (int d = 0; d < walk->rank; d++)
        marked.dimensions[d].strides[TRACK_INDEX] = d == dimension;
    emit_map(out, &marked, TRACK_INDEX);
}

void emit_course(struct text *out, const struct route *route, int track) {
    text_add(out, "Course<");
    emit_map(out, &route->tiles, track);
    text_add(out, ", ");
    emit_map(out, &route->rows, track);
    text_add(out, ", ");
    if (route->columns.rank) /* A lone element shares its source with longer vectors. */
        emit_map(out, &route->columns, track);
    else
        text_add(out, "Map<Term<1, 1>>");
    text_add(out, ">");
}

void emit_access(struct text *out, const struct route *route, int track) {
    struct access access = route_access(route, track);
    text_add(out, "Access<");
    emit_course(out, route, track);
    text_printf(out, ", %" PRId64 ", %" PRId64 ", %d>", access.step, access.period, access.phase);
}

void emit_place_and_heads(struct text *out, const struct route *route) {
    struct access index = route_access(route, TRACK_INDEX);
    text_printf(out, "using Place = Numbering<%" PRId64 ", ", route->origins[TRACK_INDEX]);
    emit_course(out, route, TRACK_INDEX);
    text_printf(out, ", %s>;\n", index.step == 1 && index.phase == 0 ? "true" : "false");

    text_printf(out, "using RowHeads = Heads<%d, %d, %d, ", head_alignment(route),
                route_head(route, 0, 0) + route->apron.columns, route->apron.columns);
    emit_course(out, route, route->lead);
    text_add(out, ">;\n");
}
