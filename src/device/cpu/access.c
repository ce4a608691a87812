/* Reading, writing and inspecting the CPU device's memory. Only a range outside its buffer fails.
 */
#include "base/integer.h"
#include "device/cpu/cpu.h"
#include "device/view.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PIECE = 1 << 20 }; /* What one host thread takes at a time. */

/* Walks a range of a view one innermost row at a time. */
struct row_iterator {
    struct view view;
    int64_t coordinates[MAX_RANK];
    uint64_t left;
    char *row; /* The present row: `count` elements, `step` bytes apart. */
    size_t count;
    int64_t step;
};

static struct row_iterator iterate_rows(const struct view *view, uint64_t start, uint64_t count) {
    struct row_iterator rows = {.view = view_merge(view), .left = count};
    if (count > 0)
        shape_unravel(&rows.view.shape, start, rows.coordinates);
    rows.step = rows.view.strides[rows.view.shape.rank - 1] * view->element_bytes;
    return rows;
}

static bool next_row(struct row_iterator *rows) {
    if (rows->left == 0)
        return false;
    const struct view *view = &rows->view;
    int last = view->shape.rank - 1;
    int64_t position = 0;
    for (int d = 0; d <= last; d++)
        position += rows->coordinates[d] * view->strides[d];
    rows->row = as_pointer(view->origin + (uint64_t)(position * view->element_bytes));
    rows->count =
        min_u64(rows->left, (uint64_t)(view->shape.extents[last] - rows->coordinates[last]));
    rows->left -= rows->count;

    rows->coordinates[last] = 0;
    for (int d = last - 1; d >= 0 && ++rows->coordinates[d] == view->shape.extents[d]; d--)
        rows->coordinates[d] = 0;
    return true;
}

static inline void move_each(char *to, int64_t to_step, const char *from, int64_t from_step,
                             size_t count, size_t element_bytes) {
    for (int64_t k = 0; k < (int64_t)count; k++)
        memcpy(to + k * to_step, from + k * from_step, element_bytes);
}

/* With a constant size, each element's memcpy is one instruction. */
static void move_row(char *to, int64_t to_step, const char *from, int64_t from_step, size_t count,
                     int element_bytes) {
    if (to_step == element_bytes && from_step == element_bytes)
        memcpy(to, from, count * (size_t)element_bytes);
    else if (element_bytes == 1)
        move_each(to, to_step, from, from_step, count, 1);
    else if (element_bytes == 2)
        move_each(to, to_step, from, from_step, count, 2);
    else if (element_bytes == 4)
        move_each(to, to_step, from, from_step, count, 4);
    else
        move_each(to, to_step, from, from_step, count, 8);
}

static bool check_view(struct device *device, const struct view *view, struct error *err) {
    if (shape_count(&view->shape) == 0)
        return true;
    int64_t lowest = 0, highest = 0; /* In elements, from the origin. */
    for (int d = 0; d < view->shape.rank; d++) {
        int64_t reach = (view->shape.extents[d] - 1) * view->strides[d];
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    return cpu_check_range(device, view->origin + (uint64_t)(lowest * view->element_bytes),
                           (uint64_t)((highest - lowest + 1) * view->element_bytes), err);
}

bool cpu_read(struct device *device, const struct view *view, uint64_t start, size_t count,
              void *host, struct error *err) {
    if (!check_view(device, view, err))
        return false;
    int size = view->element_bytes;
    char *to = host;
    for (struct row_iterator rows = iterate_rows(view, start, count); next_row(&rows);
         to += rows.count * (size_t)size)
        move_row(to, size, rows.row, rows.step, rows.count, size);
    return true;
}

bool cpu_write(struct device *device, const struct view *view, uint64_t start, size_t count,
               const void *host, struct error *err) {
    if (!check_view(device, view, err))
        return false;
    int size = view->element_bytes;
    const char *from = host;
    for (struct row_iterator rows = iterate_rows(view, start, count); next_row(&rows);
         from += rows.count * (size_t)size)
        move_row(rows.row, rows.step, from, size, rows.count, size);
    return true;
}

bool cpu_fill(struct device *device, const struct view *view, unsigned char byte,
              struct error *err) {
    if (!check_view(device, view, err))
        return false;
    struct view sorted = view_in_memory_order(view);
    uint64_t count = shape_count(&sorted.shape);
    int size = view->element_bytes;
    char element[8];
    memset(element, byte, sizeof element);
#pragma omp parallel for if (count > PIECE)
    for (uint64_t start = 0; start < count; start += PIECE) {
        struct row_iterator rows = iterate_rows(&sorted, start, min_u64(PIECE, count - start));
        while (next_row(&rows))
            if (rows.step == size)
                memset(rows.row, byte, rows.count * (size_t)size);
            else
                move_row(rows.row, rows.step, element, 0, rows.count, size);
    }
    return true;
}

bool cpu_copy(struct device *device, uint64_t to, uint64_t from, uint64_t bytes,
              struct error *err) {
    if (!cpu_check_range(device, to, bytes, err) || !cpu_check_range(device, from, bytes, err))
        return false;
#pragma omp parallel for if (bytes > PIECE)
    for (uint64_t start = 0; start < bytes; start += PIECE)
        memcpy(as_pointer(to + start), as_pointer(from + start), min_u64(PIECE, bytes - start));
    return true;
}

/* A sum over pieces, so the threads may add in any order. */
bool cpu_digest(struct device *device, uint64_t address, uint64_t bytes, uint64_t *digest,
                struct error *err) {
    if (!cpu_check_range(device, address, bytes, err))
        return false;
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (bytes > PIECE)
    for (uint64_t start = 0; start < bytes; start += PIECE)
        sum +=
            XXH3_64bits_withSeed(as_pointer(address + start), min_u64(PIECE, bytes - start), start);
    *digest = sum;
    return true;
}

bool cpu_find_other(struct device *device, uint64_t address, uint64_t bytes, unsigned char byte,
                    uint64_t *position, struct error *err) {
    if (!cpu_check_range(device, address, bytes, err))
        return false;
    uint64_t first = bytes;
#pragma omp parallel for reduction(min : first) if (bytes > PIECE)
    for (uint64_t start = 0; start < bytes; start += PIECE) {
        const unsigned char *piece = as_pointer(address + start);
        if (piece[0] == byte && memcmp(piece, piece + 1, min_u64(PIECE, bytes - start) - 1) == 0)
            continue;
        uint64_t same = 0;
        while (piece[same] == byte)
            same++;
        first = min_u64(first, start + same);
    }
    *position = first;
    return true;
}
