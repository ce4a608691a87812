#include "fuzz.h"

#include "tensor/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    struct npy_file file = {.bytes = (void *)bytes, .byte_count = count};
    struct error err = {0};
    if (!npy_parse_header(bytes, count, &file.header, &err)) {
        require_clear_refusal(&err);
        return 0;
    }
    uint64_t element_count = shape_count(&file.header.shape);
    require(element_count <= count, "an accepted file holds all its elements", "");
    enum dtype dtype = count % DTYPE_COUNT;
    void *elements = xcalloc(element_count, dtypes[dtype].bytes);
    npy_read(&file, 0, element_count, dtype, elements);
    free(elements);
    return 0;
}
