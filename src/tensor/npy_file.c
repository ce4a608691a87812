/* The elements of a .npy file, read through a mapping so that a large one costs no memory. */
#include "tensor/npy.h"

#include "base/integer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = 1024 };

/* Returns why it failed, or NULL. */
static const char *map_file(int descriptor, struct npy_file *file) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "not a regular file";
    if (status.st_size == 0)
        return NULL;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    file->bytes = bytes;
    file->byte_count = (size_t)status.st_size;
    return NULL;
}

bool npy_open(const char *path, struct npy_file *file, struct error *err) {
    *file = (struct npy_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe must not block. */
    const char *failure = map_file(descriptor, file);
    if (descriptor >= 0)
        close(descriptor);
    if (failure)
        return error_set(err, ERROR_INPUT, "%s: cannot read: %s", path, failure);
    if (npy_parse_header(file->bytes, file->byte_count, &file->header, err))
        return true;
    npy_close(file);
    return error_wrap(err, "%s", path);
}

void npy_close(struct npy_file *file) {
    if (file->bytes)
        munmap(file->bytes, file->byte_count);
    *file = (struct npy_file){0};
}

bool npy_read_header(const char *path, struct npy_header *header, struct error *err) {
    struct npy_file file;
    if (!npy_open(path, &file, err))
        return false;
    *header = file.header;
    npy_close(&file);
    return true;
}

static uint64_t fortran_position(const struct shape *shape, uint64_t index) {
    uint64_t position = 0;
    for (int d = shape->rank - 1; d >= 0; d--) {
        uint64_t extent = (uint64_t)shape->extents[d];
        position = position * extent + index % extent;
        index /= extent;
    }
    return position;
}

/* In the file's dtype, but in our order of elements and of bytes. */
static void gather(const struct npy_file *file, uint64_t start, size_t count, void *elements) {
    const struct npy_header *header = &file->header;
    const char *data = (const char *)file->bytes + header->data_offset;
    size_t bytes = (size_t)dtypes[header->dtype].bytes;
    if (!header->fortran_order && !header->big_endian) {
        memcpy(elements, data + start * bytes, count * bytes);
        return;
    }
    for (size_t k = 0; k < count; k++) {
        uint64_t at =
            header->fortran_order ? fortran_position(&header->shape, start + k) : start + k;
        uint64_t bits = dtype_load(header->dtype, data, at);
        if (header->big_endian)
            bits = __builtin_bswap64(bits) >> (64 - 8 * bytes);
        dtype_store(header->dtype, elements, k, bits);
    }
}

static void convert_block(enum dtype from, const void *stored, size_t count, enum dtype to,
                          void *elements) {
    if (from == DTYPE_I64 || from == DTYPE_U64) { /* A double would round these. */
        for (size_t k = 0; k < count; k++)
            dtype_store(to, elements, k,
                        dtype_encode(to, dtype_decode(from, dtype_load(from, stored, k))));
        return;
    }
    double values[BLOCK];
    dtype_decode_array(from, stored, count, values);
    dtype_encode_array(to, values, count, elements);
}

void npy_read(const struct npy_file *file, uint64_t start, size_t count, enum dtype dtype,
              void *elements) {
    /* A file's bool can hold any byte, so it is converted too. */
    bool as_stored = dtype == file->header.dtype && dtype != DTYPE_BOOL;
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t length = min_u64(BLOCK, count - done);
        void *block = (char *)elements + done * dtypes[dtype].bytes;
        uint64_t stored[BLOCK];
        gather(file, start + done, length, as_stored ? block : stored);
        if (!as_stored)
            convert_block(file->header.dtype, stored, length, dtype, block);
    }
}
