/* Linking a user's launcher into a shared library. */
#include "device/compiler/user.h"

#include <libgen.h>
#include <stdlib.h>

static bool has_extension(const char *option, const char *const *extensions) {
    const char *extension = option[0] == '-' ? NULL : strrchr(option, '.');
    for (; extension && *extensions; extensions++)
        if (strcmp(extension, *extensions) == 0)
            return true;
    return false;
}

bool link_is_source(const char *option) {
    return has_extension(option, (const char *const[]){".cu", ".c", ".cc", ".cpp", ".cxx", NULL});
}

static bool is_library(const char *option) {
    return has_extension(option, (const char *const[]){".a", ".so", ".o", NULL}) ||
           (option[0] != '-' && strstr(option, ".so."));
}

bool link_takes_other_code(const struct source *source) {
    for (const char *const *option = source->options; option && *option; option++)
        if (link_is_source(*option) || is_library(*option) || starts_with(*option, "--library") ||
            (starts_with(*option, "-l") && strcmp(*option, "-lineinfo") != 0))
            return true;
    return false;
}

bool compile_may_change_stream(const struct source *source) {
    for (const char *const *option = source->options; option && *option; option++)
        if (strstr(*option, "-default-stream"))
            return false;
    return !link_takes_other_code(source);
}

bool link_add_options(struct workspace *workspace, struct command_line *command,
                      struct error *err) {
    /* The linker keeps only what these reach, so unrelated host code may use anything. */
    static const char exports[] =
        "{ global: gpuelem_run_user; gpuelem_call; gpuelem_signature; local: *; };\n";
    command_add(command, "-Xlinker", "--gc-sections", "-Xlinker", "--no-undefined", "-Xlinker",
                arena_printf(&workspace->arena, "--version-script=%s",
                             workspace_path(workspace, "exports.map")));
    return workspace_write(workspace, "exports.map", exports, err);
}

void link_add_wrappers(struct command_line *command) {
    static const char *const wrapped[] = {
        "--wrap=exit", "--wrap=__assert_fail", "--wrap=cudaDeviceSynchronize",
        "--wrap=cudaStreamSynchronize", "--wrap=cudaStreamSynchronize_ptsz"};
    for (size_t k = 0; k < COUNT_OF(wrapped); k++)
        command_add(command, "-Xlinker", wrapped[k]);
}

void link_add_folder(const char *folder, struct arena *arena, struct command_line *command) {
    char *absolute = realpath(folder, NULL);
    if (absolute)
        command_add(command, arena_printf(arena, "-L%s", absolute), "-Xlinker",
                    arena_printf(arena, "-rpath=%s", absolute));
    free(absolute);
}

void link_add_users_folders(struct user_unit *unit, struct command_line *command) {
    for (size_t k = 0; k < unit->options.count; k++) {
        const char *word = unit->options.words[k];
        if (starts_with(word, "-L") && (word[2] || k + 1 < unit->options.count))
            link_add_folder(word[2] ? word + 2 : unit->options.words[k + 1], &unit->arena, command);
        else if (is_library(word))
            link_add_folder(dirname(arena_strdup(&unit->arena, word)), &unit->arena, command);
    }
}
