#include "../unit.h"

#include "base/integer.h"
#include "base/memory.h"
#include "check/random/philox.h"
#include "device/compiler/toolkit.h"

#include <dlfcn.h>
#include <stdlib.h>

/* From Random123's kat_vectors. */
static void gives_the_published_answers(void **state) {
    (void)state;
    static const struct {
        uint64_t key, low, high;
        struct philox_block answer;
    } known[] = {
        {0, 0, 0, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
        {UINT64_MAX, UINT64_MAX, UINT64_MAX, {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
        {0x299f31d0a4093822,
         0x85a308d3243f6a88,
         0x0370734413198a2e,
         {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}},
    };
    for (size_t k = 0; k < COUNT_OF(known); k++) {
        const struct philox_block block = philox(known[k].key, known[k].low, known[k].high);
        assert_memory_equal(&block, &known[k].answer, sizeof block);
    }
}

static void many_at_once_equal_one_at_a_time(void **state) {
    (void)state;
    enum { MOST = 41 };
    uint64_t lows[MOST], highs[MOST];
    struct philox_block blocks[MOST];
    for (size_t count = 1; count <= MOST; count++) {
        const uint64_t seed = ~mix64(count - 1);
        for (size_t k = 0; k < count; k++)
            lows[k] = mix64(seed + k), highs[k] = mix64(lows[k]);
        philox_many(seed, lows, highs, count, blocks);
        for (size_t k = 0; k < count; k++) {
            const struct philox_block block = philox(seed, lows[k], highs[k]);
            assert_memory_equal(&block, &blocks[k], sizeof block);
        }
    }
}

/* cuRAND deals its output round 65536 subsequences, a block to each. It needs no GPU for this. */
static void equals_curands_host_generator(void **state) {
    (void)state;
    enum { PHILOX4_32_10 = 161, SUBSEQUENCES = 65536, BLOCKS = 3 * SUBSEQUENCES };
    const uint64_t seed = 0x123456789ABCDEF;
    void *library = toolkit_open_library("libcurand.so.10"), *generator;
    if (!library) {
        skip();
        return;
    }
    int (*create)(void **, int) = dlsym(library, "curandCreateGeneratorHost");
    int (*set_seed)(void *, uint64_t) = dlsym(library, "curandSetPseudoRandomGeneratorSeed");
    int (*generate)(void *, void *, size_t) = dlsym(library, "curandGenerate");
    int (*destroy)(void *) = dlsym(library, "curandDestroyGenerator");
    struct philox_block *blocks = xcalloc(BLOCKS, sizeof *blocks);
    assert_int_equal(create(&generator, PHILOX4_32_10), 0);
    assert_int_equal(set_seed(generator, seed), 0);
    assert_int_equal(generate(generator, blocks, 4 * (size_t)BLOCKS), 0);
    assert_int_equal(destroy(generator), 0);
    for (uint64_t k = 0; k < BLOCKS; k++) {
        const struct philox_block block = philox(seed, k / SUBSEQUENCES, k % SUBSEQUENCES);
        assert_memory_equal(&block, &blocks[k], sizeof block);
    }
    free(blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_published_answers),
        cmocka_unit_test(many_at_once_equal_one_at_a_time),
        cmocka_unit_test(equals_curands_host_generator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
