#include "cli/listing.h"
#include "config/config.h"
#include "result/words.h"

#include <string.h>

static void add_cell(struct page *page, const char *text) {
    page_add_cell(page, TONE_PLAIN, text);
}

static void add_description(struct page *page, const struct op *op,
                            void (*describe)(const struct op *, struct text *)) {
    struct text text = {0};
    describe(op, &text);
    add_cell(page, arena_adopt(&page->arena, text_take(&text)));
}

static void add_ops(struct page *page) {
    static const struct column columns[] = {{.title = "name"},   {.title = "inputs"},
                                            {.title = "params"}, {.title = "result"},
                                            {.title = "dtypes"}, {0}};
    page_add_table(page, "ops", columns);
    for (size_t k = 0; op_at(k); k++) {
        add_cell(page, op_at(k)->name);
        add_description(page, op_at(k), op_describe_inputs);
        add_description(page, op_at(k), op_describe_params);
        add_cell(page, op_at(k)->summary);
        add_description(page, op_at(k), op_describe_dtypes);
    }
}

/* Whole numbers in full, and the long tails of the floats cut short. */
static const char *show_limit(struct page *page, const struct dtype_info *dtype, number limit) {
    return dtype->kind == KIND_FLOAT ? page_printf(page, "%.6Lg", limit)
                                     : page_printf(page, "%.0Lf", limit);
}

static void add_dtypes(struct page *page) {
    static const char *const kinds[] = {[KIND_FLOAT] = "float",
                                        [KIND_SIGNED] = "signed",
                                        [KIND_UNSIGNED] = "unsigned",
                                        [KIND_BOOL] = "bool"};
    static const struct column columns[] = {{.title = "name"},    {.title = "kind"},
                                            NUMERIC("bytes"),     {.title = "lowest"},
                                            {.title = "highest"}, {0}};
    page_add_table(page, "dtypes", columns);
    for (const struct dtype_info *dtype = dtypes; dtype < dtypes + DTYPE_COUNT; dtype++) {
        add_cell(page, dtype->name);
        add_cell(page, kinds[dtype->kind]);
        add_cell(page, page_printf(page, "%g", dtype->bits / 8.0));
        add_cell(page, show_limit(page, dtype, dtype->lowest));
        add_cell(page, show_limit(page, dtype, dtype->highest));
    }
}

static void add_functions(struct page *page) {
    static const struct column columns[] = {
        {.title = "name"}, {.title = "usage"}, {.title = "result"}, {0}};
    page_add_table(page, "functions", columns);
    for (size_t k = 0; function_at(k); k++) {
        add_cell(page, function_at(k)->name);
        add_cell(page, function_at(k)->usage);
        add_cell(page, function_at(k)->summary);
    }
}

static void add_suites(struct page *page) {
    static const struct column columns[] = {{.title = "name"}, {.title = "description"}, {0}};
    page_add_table(page, "suites", columns);
    struct suite suite;
    for (size_t k = 0; config_suite_at(k, &suite, &page->arena); k++) {
        add_cell(page, suite.name);
        add_cell(page, suite.description);
    }
}

static const char *const topics[] = {"ops", "dtypes", "functions", "suites"};
static void (*const add_topic[COUNT_OF(topics)])(struct page *) = {add_ops, add_dtypes,
                                                                   add_functions, add_suites};

/* A bit for each topic. */
static bool choose_topics(const struct word_list *words, unsigned *chosen, struct error *err) {
    *chosen = words->count ? 0 : ~0U;
    for (size_t k = 0; k < words->count; k++) {
        int topic;
        if (!word_parse(words->words[k], strlen(words->words[k]), topics, COUNT_OF(topics), &topic,
                        err))
            return error_wrap(err, "list");
        *chosen |= 1U << topic;
    }
    return true;
}

static enum exit_status list(const struct options *options) {
    struct error err;
    bool as_json;
    unsigned chosen;
    if (!listing_parse_format(options, &as_json, &err) ||
        !choose_topics(&options->arguments, &chosen, &err))
        return print_error(&err);

    struct page page = {
        .title = "What gpuelem " GPUELEM_VERSION " offers",
        .summary = {"Choose with --op, --dtype, --expr and --suite, or in a config.", TONE_MUTED}};
    for (size_t k = 0; k < COUNT_OF(topics); k++)
        if (chosen >> k & 1)
            add_topic[k](&page);
    struct text text = {0};
    listing_write(&page, as_json, &text);
    arena_free(&page.arena);
    return print_text(&text) ? EXIT_PASSED : EXIT_UNAVAILABLE;
}

const struct command list_command = {
    .name = "list",
    .bit = FOR_LIST,
    .arguments = "[TOPIC...]",
    .summary = "show the ops, dtypes, functions or suites",
    .examples = "  gpuelem list ops\n"
                "  gpuelem list suites --format json\n",
    .run = list,
};
