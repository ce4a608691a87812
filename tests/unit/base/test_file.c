#include "../unit.h"

#include "base/file.h"
#include "base/host_memory.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error err;

static void assert_holds(const char *path, const char *expected) {
    struct text contents = {0};
    assert_true(file_read(path, 100, &contents, &err));
    assert_string_equal(text_string(&contents), expected);
    text_free(&contents);
}

static void assert_no_match(const char *pattern) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static void replacing_keeps_links_and_permissions(void **state) {
    (void)state;
    assert_true(file_replace("real", "old", 3, &err));
    assert_int_equal(chmod("real", 0600) | symlink("real", "link"), 0);
    assert_true(file_replace("link", "new", 3, &err));
    assert_holds("real", "new");
    struct stat status;
    assert_int_equal(stat("real", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
}

static void a_link_may_lead_to_a_new_file(void **state) {
    (void)state;
    assert_true(file_make_directories("runs", &err));
    assert_int_equal(symlink("runs/latest", "outer") | symlink("today", "runs/latest"), 0);
    assert_true(file_replace("outer", "new", 3, &err));
    assert_holds("runs/today", "new");
}

static void a_redirected_stream_keeps_what_it_holds(void **state) {
    (void)state;
    int log = open("log", O_WRONLY | O_CREAT, 0600);
    char *path = xprintf("/dev/fd/%d", log);
    assert_int_equal(write(log, "a", 1), 1);
    assert_true(file_check_writable(path, &err) && file_replace(path, "b", 1, &err));
    assert_int_equal(write(log, "c", 1), 1);
    assert_holds("log", "abc");
    close(log);
    free(path);
}

static void a_failed_write_keeps_the_old_file(void **state) {
    (void)state;
    assert_true(file_replace("kept", "old", 3, &err));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    bool written = file_replace("kept", "too long", 8, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(written);
    assert_contains(err.message, "kept: cannot write");
    assert_holds("kept", "old");
    assert_no_match("kept?*");
}

static void checking_a_path_leaves_nothing(void **state) {
    (void)state;
    assert_true(file_check_writable("planned", &err));
    assert_no_match("planned*");
    assert_false(file_check_writable("absent/report", &err));
    assert_false(file_check_writable(".", &err));
    assert_contains(err.message, "directory");
}

static void reading_stops_at_the_limit(void **state) {
    (void)state;
    struct text contents = {0};
    assert_false(file_read("/dev/zero", 1 << 20, &contents, &err));
    assert_contains(err.message, "limit of 1 MiB");
    text_free(&contents);
}

static void makes_nested_folders(void **state) {
    (void)state;
    assert_true(file_make_directories("a/b/c", &err) && file_make_directories("a/b/c/", &err));
    assert_true(file_replace("a/b/c/file", "", 0, &err));
    assert_false(file_make_directories("a/b/c/file", &err));
}

static void put(const char *path, const char *contents) {
    assert_true(file_replace(path, contents, strlen(contents), &err));
}

static void the_tightest_control_group_limits_memory(void **state) {
    (void)state;
    assert_true(file_make_directories("groups/job/step", &err) &&
                file_make_directories("groups/memory/old", &err));
    put("groups/job/step/memory.max", "max\n");
    put("groups/job/step/memory.current", "100\n");
    put("list", "0::/job/step\n");
    assert_int_equal(host_memory_cgroup_bytes("list", "groups"), UINT64_MAX);

    put("groups/job/memory.max", "1000\n");
    put("groups/job/memory.current", "700\n");
    put("groups/job/memory.stat", "anon 500\ninactive_file 200\n");
    assert_int_equal(host_memory_cgroup_bytes("list", "groups"), 500);

    put("groups/memory/old/memory.limit_in_bytes", "300\n");
    put("groups/memory/old/memory.usage_in_bytes", "400\n");
    put("list", "4:memory:/old\n0::/job/step\n");
    assert_int_equal(host_memory_cgroup_bytes("list", "groups"), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replacing_keeps_links_and_permissions),
        cmocka_unit_test(a_link_may_lead_to_a_new_file),
        cmocka_unit_test(a_redirected_stream_keeps_what_it_holds),
        cmocka_unit_test(a_failed_write_keeps_the_old_file),
        cmocka_unit_test(checking_a_path_leaves_nothing),
        cmocka_unit_test(reading_stops_at_the_limit),
        cmocka_unit_test(makes_nested_folders),
        cmocka_unit_test(the_tightest_control_group_limits_memory),
    };
    char folder[] = "/tmp/gpuelem-file-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return EXIT_FAILURE;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
