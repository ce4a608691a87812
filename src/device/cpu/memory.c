/* Buffers are mappings of their own, so a stray kernel faults before it reaches our heap. */
#include "base/host_memory.h"
#include "base/integer.h"
#include "base/list.h"
#include "device/cpu/cpu.h"
#include "device/view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 2 << 20, HUGE_PAGE_BYTES = 2 << 20 };

static uint64_t whole_pages(uint64_t bytes) {
    return round_up(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
}

/* Linux counts a page only once it is touched, so we subtract our own buffers from what was
 * free before the first of them. */
uint64_t cpu_free_bytes(struct device *device) {
    struct cpu_device *cpu = as_cpu(device);
    uint64_t flush_bytes = whole_pages(cpu->flush.bytes);
    uint64_t out = cpu->mapped_bytes - flush_bytes;
    if (out == 0)
        cpu->free_bytes_at_rest = host_memory_available_bytes();
    return cpu->free_bytes_at_rest - min_u64(cpu->free_bytes_at_rest, out);
}

char *cpu_map_guarded(uint64_t bytes) {
    size_t total = bytes + 2 * GUARD_BYTES;
    char *mapping = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (mprotect(mapping + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, total);
        return NULL;
    }
    if (bytes >= HUGE_PAGE_BYTES)
        madvise(mapping + GUARD_BYTES, bytes, MADV_HUGEPAGE);
    return mapping + GUARD_BYTES;
}

void cpu_unmap_guarded(char *pages, uint64_t bytes) {
    munmap(pages - GUARD_BYTES, bytes + 2 * GUARD_BYTES);
}

bool cpu_alloc(struct device *device, uint64_t bytes, enum placement placement,
               struct buffer *buffer, struct error *err) {
    uint64_t free_bytes = cpu_free_bytes(device);
    char *mapping = bytes <= free_bytes ? cpu_map_guarded(whole_pages(bytes)) : NULL;
    if (!mapping)
        return error_set(err, ERROR_UNSUPPORTED,
                         "out of memory: needs %" PRIu64 " bytes, and %" PRIu64 " are free", bytes,
                         free_bytes);
    uint64_t slack = placement == PLACE_AT_EDGE ? whole_pages(bytes) - bytes : 0;
    *buffer = (struct buffer){(uintptr_t)mapping + slack, bytes, mapping};
    struct cpu_device *cpu = as_cpu(device);
    cpu->mapped_bytes += whole_pages(bytes);
    *HEAP_LIST_ADD(cpu->buffers, cpu->buffer_count) = *buffer;
    return true;
}

void cpu_release(struct device *device, struct buffer *buffer) {
    struct cpu_device *cpu = as_cpu(device);
    for (size_t k = 0; k < cpu->buffer_count; k++)
        if (cpu->buffers[k].mapping == buffer->mapping) {
            cpu_unmap_guarded(buffer->mapping, whole_pages(buffer->bytes));
            cpu->mapped_bytes -= whole_pages(buffer->bytes);
            cpu->buffers[k] = cpu->buffers[--cpu->buffer_count];
        }
    *buffer = (struct buffer){0};
}

bool cpu_check_range(struct device *device, uint64_t address, uint64_t bytes, struct error *err) {
    const struct cpu_device *cpu = as_cpu(device);
    for (size_t k = 0; k < cpu->buffer_count; k++) {
        const struct buffer *buffer = &cpu->buffers[k];
        if (bytes <= buffer->bytes && address - buffer->address <= buffer->bytes - bytes)
            return true;
    }
    return bytes == 0 ||
           error_set(err, ERROR_SYSTEM,
                     "%" PRIu64 " bytes at 0x%" PRIx64 " do not lie within one buffer", bytes,
                     address);
}

struct staging_buffer {
    void *memory;
    size_t bytes;
};

static void free_staging(void *staging) {
    free(((struct staging_buffer *)staging)->memory);
}

void *cpu_staging(struct device *device, size_t bytes, struct error *err) {
    struct staging_buffer *staging = per_thread_get(&as_cpu(device)->staging, sizeof *staging);
    if (!staging->memory || bytes > staging->bytes) {
        free_staging(staging);
        staging->bytes = round_up(max_u64(bytes, 1), BUFFER_ALIGNMENT);
        staging->memory = aligned_alloc(BUFFER_ALIGNMENT, staging->bytes);
    }
    if (!staging->memory)
        error_store(err, ERROR_SYSTEM, "out of host memory for %zu bytes of staging", bytes);
    return staging->memory;
}

void cpu_free_staging(struct cpu_device *cpu) {
    per_thread_free(&cpu->staging, free_staging);
}
