/* The text around a user's file. */
#include "device/compiler/tokens.h"
#include "device/compiler/user.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *header;
} cuda_types[DTYPE_COUNT] = {
    [DTYPE_F64] = {"double", NULL},
    [DTYPE_F32] = {"float", NULL},
    [DTYPE_F16] = {"__half", "cuda_fp16.h"},
    [DTYPE_BF16] = {"__nv_bfloat16", "cuda_bf16.h"},
    [DTYPE_F8E4M3] = {"__nv_fp8_e4m3", "cuda_fp8.h"},
    [DTYPE_F8E5M2] = {"__nv_fp8_e5m2", "cuda_fp8.h"},
    [DTYPE_F8E8M0] = {"unsigned char", NULL}, /* CUDA has these two types only from 12.8 on. */
    [DTYPE_F4E2M1] = {"unsigned char", NULL},
    [DTYPE_I4] = {"unsigned char", NULL},
    [DTYPE_U4] = {"unsigned char", NULL},
    [DTYPE_I64] = {"__INT64_TYPE__", NULL},
    [DTYPE_I32] = {"int", NULL},
    [DTYPE_I16] = {"short", NULL},
    [DTYPE_I8] = {"signed char", NULL},
    [DTYPE_U64] = {"__UINT64_TYPE__", NULL},
    [DTYPE_U32] = {"unsigned", NULL},
    [DTYPE_U16] = {"unsigned short", NULL},
    [DTYPE_U8] = {"unsigned char", NULL},
    [DTYPE_BOOL] = {"bool", NULL},
};

/* Whether it names several macros, as -DA=1,B=2 does. In -DPAIR=4,5 the comma is the value's. */
static bool is_list(const char *option) {
    const char *comma = strchr(option, '(') ? NULL : strchr(option, ',');
    char value[2];
    return comma && (option[2] == '=' || sscanf(comma, ",%*[A-Za-z0-9_]=%1[^=]", value) == 1);
}

/* A macro goes into the text, where a name such as N cannot harm the headers before it and nvcc
 * cannot split its value at a comma. Those that configure such headers stay options. */
static bool add_define(const char *option, struct text *text) {
    static const char *const early[] = {"_", "NDEBUG", "CUDA_"};
    if (!(starts_with(option, "-D") || starts_with(option, "-U")) || !option[2] || is_list(option))
        return false;
    const char *name = option + 2 + strspn(option + 2, "= ");
    if (option[1] == 'U') {
        text_printf(text, "#undef %s\n", name);
        return false;
    }
    for (size_t k = 0; k < COUNT_OF(early); k++)
        if (starts_with(name, early[k]))
            return false;
    int length = (int)strcspn(name, "=");
    const char *rest = name + length;
    text_printf(text, "#define %.*s %s\n", length, name, *rest ? rest + 1 : "1");
    return true;
}

/* These are joined to the next word, so that it is not taken for an option of its own. */
static bool must_keep_its_value(const char *option) {
    return strcmp(option, "-Xcompiler") == 0 || strcmp(option, "--compiler-options") == 0 ||
           strcmp(option, "-D") == 0 || strcmp(option, "-U") == 0;
}

/* Describing a signature takes C++17, which compiles older code too. */
static bool is_old_standard(const char *option) {
    const char *year = strstr(option, "std=c++");
    return year && (starts_with(year + 7, "0") || starts_with(year + 7, "11") ||
                    starts_with(year + 7, "14"));
}

static const char *use_type(enum dtype dtype, struct text *text) {
    if (cuda_types[dtype].header)
        text_printf(text, "#include <%s>\n", cuda_types[dtype].header);
    return cuda_types[dtype].name;
}

/* The function's name with the dtype in place of T. The caller frees it. */
static char *entry_name(const struct source *source, struct text *text) {
    struct tokens tokens = tokens_split(source->entry);
    for (struct token *token = tokens.all + 2; token < tokens.all + tokens.count; token++)
        if (token_is(token, "T"))
            token->replacement = use_type(source->dtype, text);
    struct text name = {0};
    tokens_join(&tokens, &name);
    free(tokens.all);
    return text_take(&name);
}

/* Tries three things in turn: a function of that name alone with as many parameters as there are
 * args; a call that the compiler resolves, for overloads, deduced templates and default arguments;
 * and a function with any parameters, so that the error can show them. */
static void add_launcher(const struct source *source, const char *name, struct text *text) {
    struct text types = {0};
    for (int k = 0; k < source->arguments.parameter_count; k++) {
        const struct parameter_type *type = &source->arguments.parameters[k];
        text_printf(&types, "%sgpuelem::Dependent<GpuelemTag, %s%s>", k ? ", " : "",
                    type->kind == PARAMETER_STREAM  ? "cudaStream_t"
                    : type->kind == PARAMETER_OTHER ? "void *"
                    : type->dtype == DTYPE_COUNT    ? "gpuelem::List<>"
                                                    : use_type(type->dtype, text),
                    type->kind == PARAMETER_POINTER ? " *" : "");
    }
    text_printf(
        text,
        "#line 1 \"kernel.launcher\"\n"
        "template <class... GpuelemTypes> auto gpuelem_forward(GpuelemTypes... gpuelem_values) "
        "GPUELEM_RETURNS(%s(gpuelem::loosely(gpuelem_values)...))\n"
        "GPUELEM_CHOICE(2, gpuelem::address_of<%d>(GpuelemTag(), %s))\n"
        "GPUELEM_CHOICE(1, gpuelem::address_of<-1>(GpuelemTag(), gpuelem_forward<%s>))\n"
        "GPUELEM_CHOICE(0, gpuelem::address_of<-1>(GpuelemTag(), %s))\n"
        "constexpr auto gpuelem_entry = gpuelem_choose<int>(gpuelem::Rank<2>());\n"
        "extern \"C\" __attribute__((visibility(\"default\"))) launcher_status "
        "gpuelem_call(launcher_call *gpuelem_request) "
        "{ return gpuelem::call_launcher(gpuelem_entry, gpuelem_request); }\n",
        name, source->arguments.parameter_count, name, text_string(&types), name);
    text_free(&types);
}

static bool is_compiled(const char *path) {
    static const char *const extensions[] = {".ptx", ".cubin", ".fatbin", ".o", ".a", ".so"};
    const char *extension = strrchr(path, '.');
    for (size_t k = 0; extension && k < COUNT_OF(extensions); k++)
        if (strcasecmp(extension, extensions[k]) == 0)
            return true;
    return false;
}

/* The user's macros, and then the file. NULL after an error. */
static const char *include_text(struct user_unit *unit, const char *path, struct error *err) {
    if (path[0] != '/')
        path = arena_printf(&unit->arena, "%s/%s",
                            (char *)arena_adopt(&unit->arena, getcwd(NULL, 0)), path);
    if (strpbrk(path, "\"\n")) {
        error_store(err, ERROR_INPUT,
                    "%s: a compiler cannot include a path with a quote or a line break", path);
        return NULL;
    }
    return arena_printf(&unit->arena, "%s#line 1 \"kernel.file\"\n#include \"%s\"\n", unit->defines,
                        path);
}

bool user_unit_create(const struct source *source, const char *retained, struct user_unit *unit,
                      struct error *err) {
    *unit = (struct user_unit){0};
    const char *path = source->file;
    if (is_compiled(path))
        return error_set(err, ERROR_INPUT,
                         "%s is compiled code, and gpuelem needs the kernel's source to learn its "
                         "parameter types: name the .cu file, or load this one in a launcher",
                         path);
    struct text defines = {0};
    text_add(&defines, "#line 1 \"kernel.defines\"\n");
    for (const char *const *word = source->options; word && *word; word++) {
        const char *option = *word;
        if (word[1] && must_keep_its_value(option))
            option = arena_printf(&unit->arena, "%s=%s", option, *++word);
        if (!add_define(option, &defines) && !is_old_standard(option))
            command_add(&unit->options, option);
    }
    unit->defines = arena_adopt(&unit->arena, text_take(&defines));
    const char *included = include_text(unit, path, err);
    if (!included)
        return false;

    struct text *text = &unit->text;
    flatten_text(source->is_launcher ? "#include \"user_launcher.cuh\"\n"
                                     : "#include \"user_signature.cuh\"\n",
                 text);
    text_add(text, included);
    const char *name = arena_adopt(&unit->arena, entry_name(source, text));
    if (source->is_launcher)
        add_launcher(source, name, text);
    else
        text_printf(text, "#line 1 \"kernel.entry\"\nconstexpr auto gpuelem_entry = &%s;\n", name);
    text_printf(text,
                "%s auto gpuelem_signature = gpuelem::signature_of<decltype(+gpuelem_entry)>;\n",
                retained ? retained : "__attribute__((used, visibility(\"default\")))");
    return true;
}

bool user_unit_wrap_sources(struct user_unit *unit, struct workspace *workspace,
                            struct error *err) {
    for (size_t k = 0; k < unit->options.count; k++) {
        const char *word = unit->options.words[k];
        /* The compiler finds or reports a file that is not in the working directory. */
        if (!link_is_source(word) || access(word, F_OK) != 0)
            continue;
        const char *name = arena_printf(&unit->arena, "source%zu%s", k, strrchr(word, '.'));
        const char *included = include_text(unit, word, err);
        if (!included || !workspace_write(workspace, name, included, err))
            return false;
        unit->options.words[k] = workspace_path(workspace, name);
    }
    return true;
}

void user_unit_free(struct user_unit *unit) {
    text_free(&unit->text);
    free(unit->options.words);
    arena_free(&unit->arena);
}
