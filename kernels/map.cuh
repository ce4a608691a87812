// Layouts as compile-time constants, so that no index needs a real division.
#pragma once

#include "arguments.cuh"

// One dimension of a map. `Alignment` says what `first` is a multiple of; lanes stay below it,
// so they can share a quotient.
template <u64 Divisor, i64 Weight>
struct Term {
    template <int Alignment>
    static INLINE Index at(Index first, int lane) {
        constexpr bool shared = Alignment > 1 && Divisor % Alignment == 0;
        return Index(Weight) * ((shared ? first : first + lane) / Index(Divisor));
    }
};

// From a position in C order to an offset: the sum of weight * (position / divisor). The weights
// fold the remainders in. Terms may wrap, since their sum is known to fit.
template <class... Terms>
struct Map {
    template <int Alignment = 1>
    static INLINE Offset at([[maybe_unused]] Index first, [[maybe_unused]] int lane = 0) {
        return Offset((Index(0) + ... + Terms::template at<Alignment>(first, lane)));
    }
};

// Where a pack lies: in which tile and row, and at which of the row's columns it starts. Packs
// are aligned with the output, so the first of a row may start before column 0.
struct Span {
    Index tile, row, column;
    int begin, end; // The lanes that are within the row.
    bool active;    // An idle thread's span is a real one too, which it loads but does not store.

    INLINE int nearest_valid(int lane) const {
        return clamped(lane, begin, end - 1);
    }
};

// The k-th pack of a row of `columns`, or the tile's first pack where there is no such thing.
template <bool Ragged, class Heads>
INLINE Span span_in_row(Index tile, Index row, Index k, Index columns, bool row_exists) {
    int head = Heads::of(tile, row);
    bool active = row_exists && k * VECTOR < columns + head;
    if (!active) {
        row = k = 0;
        head = Heads::of(tile, 0);
    }
    Index column = k * VECTOR - head;
    if (!Ragged)
        return {tile, row, column, 0, VECTOR, active};
    return {tile,  row, column, k == 0 ? head : 0, int(lesser(columns - column, Index(VECTOR))),
            active};
}

// Where something that runs along with the elements, in memory or not, is at each place.
template <class Tiles, class Rows, class ColumnMap>
struct Course {
    using Columns = ColumnMap;

    static INLINE Offset row_start(Index tile, Index row) {
        return Offset(Index(Tiles::at(tile)) + Index(Rows::at(row)));
    }
    static INLINE Offset column(const Span &span, int lane) {
        return Columns::template at<COLUMN_ALIGNMENT>(span.column, lane);
    }
};

// How far a row's first element lies past a pack boundary of the output.
template <int Origin, class Course>
struct Heads {
    static INLINE int of(Index tile, Index row) {
        return COLUMN_ALIGNMENT > 1 ? 0
                                    : int((Origin + Index(Course::row_start(tile, row))) % VECTOR);
    }
};

using NoHeads = Heads<0, Course<Map<>, Map<>, Map<>>>;

// The logical indices of a pack. `Consecutive` lanes count up from a multiple of VECTOR.
template <u64 Origin, class Course, bool Consecutive>
struct Numbering {
    static constexpr bool consecutive = Consecutive;
    Span span;

    INLINE Index index(int lane) const {
        Index start = Index(Origin) + Index(Course::row_start(span.tile, span.row));
        return Consecutive ? start + Course::column(span, 0) + lane
                           : start + Course::column(span, lane);
    }
};
