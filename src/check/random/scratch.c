#include "check/random/scratch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t *scratch_words(uint64_t count, struct error *err) {
    /* calloc would promise more than there is, and the process would be killed for using it. */
    const uint64_t most = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
    const uint64_t bytes = count * sizeof(uint64_t);
    uint64_t *words = bytes <= most ? calloc(count + 1, sizeof *words) : NULL;
    if (!words)
        error_store(err, ERROR_UNSUPPORTED,
                    "checking the permutation needs %" PRIu64
                    " bytes of host memory, and at most %" PRIu64 " are to spare",
                    bytes, most);
    return words;
}
