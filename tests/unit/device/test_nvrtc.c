/* Compiling for GPUs, which needs none. */
#include "fixture.h"

#include "device/compiler/compiler.h"
#include "device/compiler/target.h"

static const struct source inspectors = {.text = "#include \"inspect.cu\"\n"};

static const struct binary *compile_for(int architecture, const struct source *source) {
    struct device_facts facts = {.kind = DEVICE_CUDA, .architecture = architecture};
    return compile_binary(&facts, source, &err);
}

static bool has_cuda(void) {
    return compile_for(90, &inspectors) || !strstr(err.message, "built without CUDA");
}

static void known_gpus_get_machine_code(void **state) {
    (void)state;
    skip_unless(has_cuda());
    for (int architecture = 75; architecture <= 90; architecture += 15) {
        const struct binary *binary = compile_for(architecture, &inspectors);
        assert_ok(binary);
        assert_memory_equal(binary->image.data, "\177ELF", 4);
    }
}

static void a_gpu_newer_than_the_toolkit_gets_ptx(void **state) {
    (void)state;
    skip_unless(has_cuda());
    const struct binary *binary = compile_for(990, &inspectors);
    assert_ok(binary);
    assert_contains(binary->image.data, ".entry find_other");
}

static void the_target_is_the_newest_that_the_gpu_runs(void **state) {
    (void)state;
    static const int known[] = {75, 120, 80, 90};
    struct target target;
    assert_ok(target_choose(80, known, 4, &target, &err));
    assert_string_equal(target.name, "sm_80");
    assert_ok(target_choose(101, known, 4, &target, &err));
    assert_string_equal(target.name, "compute_90");
    assert_fails(target_choose(70, known, 4, &target, &err), ERROR_SYSTEM, "as old as sm_70");
}

static void products_are_not_fused(void **state) {
    (void)state;
    skip_unless(has_cuda());
    const struct binary *binary = compile_for(
        990, &(struct source){.text = "__global__ void k(float *p) { *p += p[1] * p[2]; }"});
    assert_ok(binary);
    assert_contains(binary->image.data, "mul.rn.f32");
}

static void an_error_names_its_place(void **state) {
    (void)state;
    skip_unless(has_cuda());
    assert_fails(compile_for(90, &(struct source){.text = "#include \"inspect.cu\"\n\nint a = b;"}),
                 ERROR_SYSTEM, "generated.cu(3)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_gpus_get_machine_code),
        cmocka_unit_test(a_gpu_newer_than_the_toolkit_gets_ptx),
        cmocka_unit_test(the_target_is_the_newest_that_the_gpu_runs),
        cmocka_unit_test(products_are_not_fused),
        cmocka_unit_test(an_error_names_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
