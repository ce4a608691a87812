/* The parameters of the kernels in kernels/inspect.cu, which includes this file too. */
#pragma once

enum { INSPECTION_BLOCK = 256, INSPECTION_MAX_RANK = 8, INSPECTION_MAX_COPIES = 32 };

struct inspection {
    unsigned long long origin;       /* The address of the view, or of a range of bytes. */
    unsigned long long start, count; /* Which of its elements. */
    unsigned long long scratch;      /* The address of the contiguous elements, or of the answer. */
    unsigned long long value;        /* A byte in each of its places, or a flag. */
    long long extents[INSPECTION_MAX_RANK], strides[INSPECTION_MAX_RANK];
    int rank, element_bytes;
};

struct copies {
    struct {
        unsigned long long to, from, bytes;
    } all[INSPECTION_MAX_COPIES];
    int count;
};
