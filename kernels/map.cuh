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
    bool ragged;    // Known when compiling: whether it might be partial.

    INLINE int nearest_valid(int lane) const {
        return clamped(lane, begin, end - 1);
    }
};

INLINE Span whole_span(Index tile, Index row, Index column, bool active = true) {
    return {tile, row, column, 0, VECTOR, active, false};
}

// The k-th pack of a row that has the columns [begin, end). Where there is no such pack, the first
// of row 0 stands in.
template <bool Ragged, class Heads>
INLINE Span span_in_row(Index tile, Index row, Index k, Offset begin, Offset end, bool row_exists) {
    Offset column = Offset(k * VECTOR - Heads::of(tile, row));
    bool active = row_exists && column < end && (!Ragged || column > begin - VECTOR);
    if (!active) {
        row = 0;
        column = Ragged ? begin - (begin + Heads::of(tile, 0) & VECTOR - 1) : -Heads::of(tile, 0);
    }
    if (!Ragged)
        return whole_span(tile, row, column, active);
    return {tile,
            row,
            Index(column),
            int(greater(begin - column, Offset(0))),
            int(lesser(end - column, Offset(VECTOR))),
            active,
            true};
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

// How far before column 0 a row's first pack starts: at the last multiple of `Alignment` in the
// output's memory that is not after column `Apron`.
template <int Alignment, int Origin, int Apron, class Course>
struct Heads {
    static INLINE int of(Index tile, Index row) {
        return int((Origin + Index(Course::row_start(tile, row))) % Alignment) - Apron;
    }
};

using NoHeads = Heads<1, 0, 0, Course<Map<>, Map<>, Map<>>>;

// The logical indices of a pack. `Consecutive` lanes count up from a multiple of VECTOR.
template <i64 Origin, class Course, bool Consecutive>
struct Numbering {
    static constexpr bool consecutive = Consecutive;
    Span span;

    INLINE Index index(int lane) const {
        Index start = Index(Origin) + Index(Course::row_start(span.tile, span.row));
        return Consecutive ? start + Course::column(span, 0) + lane
                           : start + Course::column(span, lane);
    }
};
