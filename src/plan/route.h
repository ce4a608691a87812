/* How a tuned kernel goes through a space, and what that means for each track's accesses. */
#pragma once

#include "base/text.h"
#include "plan/space.h"

enum { PATCH_ROWS = 4, PATCH_PACKS = 8 };
enum { WARP = 32, WIDEST_ACCESS = 16, SECTOR = 32, PHASE_VARIES = -1 };

/* Tiles hold rows, and rows hold columns, which threads take `vector` at a time. */
struct route {
    struct walk tiles, rows, columns;
    int64_t origins[TRACK_COUNT];
    int lead;
    int vector;
    bool has_heads;       /* Each row's packs start early by as much as aligns the lead. */
    bool starts_anywhere; /* Packs start at columns that only the launch knows. */
    bool
        in_patches; /* A warp takes PATCH_PACKS of each of PATCH_ROWS rows, not a stretch of one. */
    /* Where tiles overlap, a row has `packs` packs, from the last multiple of `alignment` in the
     * lead's memory that is not after column `columns`. */
    struct {
        int columns, alignment, packs;
    } apron;
};

/* The parameters of the kernels' Access. */
struct access {
    int64_t step, period;
    int phase;
};

struct route route_start(const struct space *space, int vector);
/* Shortens the packs, or shifts them, to suit the lead, which must cross the columns evenly. */
void route_fit_vector(struct route *route, const struct bench_case *c);
bool route_columns_are_aligned(const struct route *route);
/* How many lanes before column 0 a row's first pack starts. */
int route_head(const struct route *route, int64_t tile, int64_t row);
int64_t route_packs_per_row(const struct route *route);
struct access route_access(const struct route *route, int track);

/* These write the C++ types of the same names. */
void emit_map(struct text *out, const struct walk *walk, int track);
/* A map from a position in the walk to its coordinate along one dimension. */
void emit_coordinate(struct text *out, const struct walk *walk, int dimension);
void emit_course(struct text *out, const struct route *route, int track);
void emit_access(struct text *out, const struct route *route, int track);
/* The aliases `Place` and `RowHeads`. */
void emit_place_and_heads(struct text *out, const struct route *route);
