#include "fixture.h"

#include "base/integer.h"

enum { AREA_BYTES = 1 << 16 };

static uint64_t draw(uint64_t *state, uint64_t limit) {
    return mix64(++*state) % limit;
}

/* Up to four dimensions in any order and direction, with gaps, inside an area at address 0. */
static struct view random_view(uint64_t *seed) {
    struct view view = {.element_bytes = 1 << draw(seed, 4), .shape.rank = (int)draw(seed, 5)};
    int64_t stride = 1 + (int64_t)draw(seed, 2), origin = (int64_t)draw(seed, 5);
    int rank = view.shape.rank, first = (int)draw(seed, 4), way = draw(seed, 2) ? 1 : rank - 1;
    for (int k = 0; k < rank; k++) {
        int d = (first + k * way) % rank;
        int64_t extent = view.shape.extents[d] = 1 + (int64_t)draw(seed, 6);
        view.strides[d] = draw(seed, 4) ? stride : -stride;
        origin += view.strides[d] < 0 ? stride * (extent - 1) : 0;
        stride = stride * extent + (int64_t)draw(seed, 2);
    }
    view.origin = (uint64_t)(origin * view.element_bytes);
    return view;
}

static int64_t byte_position(const struct view *view, uint64_t index) {
    int64_t coordinates[MAX_RANK], position = (int64_t)view->origin;
    shape_unravel(&view->shape, index, coordinates);
    for (int d = 0; d < view->shape.rank; d++)
        position += coordinates[d] * view->strides[d] * view->element_bytes;
    return position;
}

static void views_reach_their_elements_and_no_others(void **state) {
    (void)state;
    skip_unless(device);
    static unsigned char expected[AREA_BYTES], actual[AREA_BYTES], contiguous[AREA_BYTES];
    struct buffer area = allocate(AREA_BYTES, PLACE_ANYWHERE);
    for (uint64_t round = 0, seed = 0; round < 300; round++) {
        struct view model = random_view(&seed), view = model;
        view.origin += area.address;
        uint64_t total = shape_count(&view.shape), start = draw(&seed, total);
        size_t count = draw(&seed, total - start + 1), size = (size_t)view.element_bytes;
        for (size_t k = 0; k < count * size; k++)
            contiguous[k] = (unsigned char)draw(&seed, 256);

        memset(expected, 1, AREA_BYTES);
        for (uint64_t k = 0; k < total; k++)
            memset(expected + byte_position(&model, k), 2, size);
        for (size_t k = 0; k < count; k++)
            memcpy(expected + byte_position(&model, start + k), contiguous + k * size, size);

        fill(area.address, AREA_BYTES, 1);
        assert_ok(device->ops->fill(device, &view, 2, &err));
        assert_ok(device->ops->write(device, &view, start, count, contiguous, &err));
        download(area.address, actual, AREA_BYTES);
        assert_memory_equal(actual, expected, AREA_BYTES);
        assert_ok(device->ops->read(device, &view, start, count, actual, &err));
        assert_memory_equal(actual, contiguous, count * size);
    }
    device->ops->release(device, &area);
}

static void a_broadcast_view_repeats_its_elements(void **state) {
    (void)state;
    skip_unless(device);
    struct buffer buffer = allocate(3, PLACE_ANYWHERE);
    upload(buffer.address, "abc", 3);
    struct view view = {buffer.address, 1, {3, {2, 3, 2}}, {0, 1, 0}};
    char text[13] = {0};
    assert_ok(device->ops->read(device, &view, 0, 12, text, &err));
    assert_string_equal(text, "aabbccaabbcc");
    device->ops->release(device, &buffer);
}

static void threads_transfer_at_once(void **state) {
    (void)state;
    skip_unless(device);
    enum { CHUNK = 1 << 16, CHUNKS = 32 };
    struct buffer buffer = allocate((uint64_t)CHUNK * CHUNKS * 4, PLACE_ANYWHERE);
    struct view transposed = {buffer.address, 4, {2, {CHUNKS, CHUNK}}, {1, CHUNKS}};
    int failures = 0;
#pragma omp parallel for num_threads(4) reduction(+ : failures)
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
        struct error own;
        uint32_t *host = device->ops->staging(device, CHUNK * sizeof *host, &own);
        for (uint32_t k = 0; k < CHUNK; k++)
            host[k] = k * CHUNKS + chunk;
        failures += !device->ops->write(device, &transposed, chunk * CHUNK, CHUNK, host, &own);
    }
    assert_int_equal(failures, 0);
    uint32_t *all = xcalloc(buffer.bytes, 1);
    download(buffer.address, all, buffer.bytes);
    for (uint32_t k = 0; k < CHUNK * CHUNKS; k++)
        assert_int_equal(all[k], k);
    free(all);
    device->ops->release(device, &buffer);
}

static uint64_t digest_of(uint64_t address, uint64_t bytes) {
    uint64_t digest;
    assert_ok(device->ops->digest(device, address, bytes, &digest, &err));
    return digest;
}

static uint64_t first_other(uint64_t address, uint64_t bytes, unsigned char byte) {
    uint64_t position;
    assert_ok(device->ops->find_other(device, address, bytes, byte, &position, &err));
    return position;
}

static void inspection_sees_one_changed_byte_anywhere(void **state) {
    (void)state;
    skip_unless(device);
    static const uint64_t sizes[] = {1, 7, 16, 45, 4099, (2 << 20) + 21};
    struct buffer buffer = allocate(5 << 20, PLACE_ANYWHERE);
    for (uint64_t round = 0, seed = 0; round < 60; round++) {
        uint64_t bytes = sizes[round % COUNT_OF(sizes)];
        uint64_t address = buffer.address + 1 + draw(&seed, 32);
        uint64_t places[] = {0, bytes - 1, draw(&seed, bytes)}, place = places[draw(&seed, 3)];
        fill(address - 1, bytes + 2, 9);
        fill(address, bytes, 7);
        uint64_t before = digest_of(address, bytes);
        assert_int_equal(first_other(address, bytes, 7), bytes);

        fill(address + place, 1, 6);
        uint64_t after = digest_of(address, bytes);
        assert_int_not_equal(after, before);
        uint64_t elsewhere = address + bytes + draw(&seed, 32);
        assert_ok(device->ops->copy(device, elsewhere, address, bytes, &err));
        assert_int_equal(digest_of(elsewhere, bytes), after);
        fill(address + bytes - 1, 1, 6);
        assert_int_equal(first_other(address, bytes, 7), place);
    }
    assert_int_equal(first_other(buffer.address, 0, 7), 0);
    device->ops->release(device, &buffer);
}

/* A GPU is left out, since what strays there may reach a neighbour or lose the context. */
static void the_cpu_refuses_a_range_outside_its_buffer(void **state) {
    (void)state;
    skip_unless(device);
    struct buffer a = allocate(100, PLACE_ANYWHERE), b = allocate(100, PLACE_ANYWHERE);
    assert_ok(device->ops->copy(device, a.address + 1, b.address, 99, &err));
    assert_false(device->ops->copy(device, a.address + 1, b.address, 100, &err));
    assert_false(device->ops->copy(device, a.address, b.address - 1, 2, &err));

    struct view backward = {a.address + 96, 4, {1, {25}}, {-1}};
    assert_ok(device->ops->fill(device, &backward, 0, &err));
    backward.shape.extents[0]++;
    assert_false(device->ops->fill(device, &backward, 0, &err));

    uint64_t released = b.address;
    device->ops->release(device, &b);
    assert_false(device->ops->copy(device, a.address, released, 1, &err));
    device->ops->release(device, &a);
}

static void a_digest_depends_on_order(void **state) {
    (void)state;
    skip_unless(device);
    static const uint64_t words[] = {1, 2, 3, 4, 3, 4, 1, 2, 2, 1, 3, 4};
    struct buffer buffer = allocate(sizeof words, PLACE_ANYWHERE);
    upload(buffer.address, words, sizeof words);
    assert_int_not_equal(digest_of(buffer.address, 32), digest_of(buffer.address + 32, 32));
    assert_int_not_equal(digest_of(buffer.address, 32), digest_of(buffer.address + 64, 32));
    device->ops->release(device, &buffer);
}

static void inspection_reaches_past_4_gib(void **state) {
    (void)state;
    const uint64_t bytes = (5ULL << 30) + 3, place = (4ULL << 30) + 77;
    skip_unless(device && device->ops->free_bytes(device) > bytes);
    struct buffer buffer = allocate(bytes, PLACE_ANYWHERE);
    fill(buffer.address, bytes, 7);
    uint64_t before = digest_of(buffer.address, bytes);
    fill(buffer.address + place, 1, 6);
    assert_int_not_equal(digest_of(buffer.address, bytes), before);
    assert_int_equal(first_other(buffer.address, bytes, 7), place);
    device->ops->release(device, &buffer);
}

static void buffers_lie_where_they_are_asked_to(void **state) {
    (void)state;
    skip_unless(device);
    static const uint64_t sizes[] = {0, 1, 36, 4096, 100000, (2 << 20) + 8};
    struct buffer buffers[2 * COUNT_OF(sizes)];
    for (int round = 0; round < 3; round++) {
        for (size_t k = 0; k < COUNT_OF(buffers); k++) {
            struct buffer *buffer = &buffers[k];
            *buffer = allocate(sizes[k / 2], k % 2 ? PLACE_AT_EDGE : PLACE_ANYWHERE);
            assert_int_equal(k % 2 ? (buffer->address + buffer->bytes) % 4096
                                   : buffer->address % BUFFER_ALIGNMENT,
                             0);
            fill(buffer->address, buffer->bytes, (unsigned char)k);
        }
        for (size_t k = 0; k < COUNT_OF(buffers); k++) {
            assert_int_equal(first_other(buffers[k].address, buffers[k].bytes, (unsigned char)k),
                             sizes[k / 2]);
            device->ops->release(device, &buffers[k]);
        }
    }
}

static void too_much_memory_is_a_skip(void **state) {
    (void)state;
    skip_unless(device);
    struct buffer buffer;
    assert_in_range(device->ops->free_bytes(device), 1, device->facts.memory_bytes);
    for (int placement = PLACE_ANYWHERE; placement <= PLACE_AT_EDGE; placement++) {
        assert_fails(device->ops->alloc(device, 1ULL << 50, placement, &buffer, &err),
                     ERROR_UNSUPPORTED, "needs 1125899906842624 bytes");
        assert_fails(device->ops->alloc(device, UINT64_MAX, placement, &buffer, &err),
                     ERROR_UNSUPPORTED, "are free");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both(views_reach_their_elements_and_no_others),
        on_both(a_broadcast_view_repeats_its_elements),
        on_both(threads_transfer_at_once),
        on_both(inspection_sees_one_changed_byte_anywhere),
        on_both(a_digest_depends_on_order),
        on_cpu(the_cpu_refuses_a_range_outside_its_buffer),
        on_gpu(inspection_reaches_past_4_gib),
        on_both(buffers_lie_where_they_are_asked_to),
        on_both(too_much_memory_is_a_skip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
