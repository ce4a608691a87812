/* Turns settings, with one item chosen from each list, into a case. Each step has a file of its
 * own. */
#pragma once

#include "config/config.h"
#include "config/settings.h"
#include "config/value.h"

/* What the builder knows of a tensor beyond `struct tensor`. */
struct operand {
    struct op_operand role;
    const struct setting *settings[KEY_BITS + 1]; /* By key; NULL where unset. */
    int alias;                                    /* The tensor that it names, or -1. */
    int order[MAX_RANK];
    int row_parts;         /* How many inputs its rows hold side by side, where that is implied. */
    struct layout implied; /* Its layout, had the config given none. */
    struct shape implied_shape; /* Likewise. */
    enum dtype file_dtype;
    bool file_is_raw, has_shape, has_extent_expression, is_stochastic;
};

struct scalar_choice {
    const char *name;
    const struct op_param *row;    /* NULL for a name of the user's. */
    const struct setting *setting; /* NULL for a default. */
    bool is_implied; /* By another param or a tensor, so a config would not give it. */
    number value;
};

struct builder {
    struct settings *settings;
    const char *folder;  /* Absolute, and ends in a slash. */
    struct arena *arena; /* For what the case points to. */
    struct error *err;
    const enum accuracy *forced_accuracy; /* As in the case list. */

    struct bench_case c;
    size_t bytes; /* Of the larger things in `arena`. */

    struct arena scratch;
    const char *name, *expr_text;
    const struct expr *expr;
    struct user_kernel *kernel; /* The case's, for the steps that fill it in. */
    struct text kernel_texts;   /* Its expressions, to tell which params they use. */
    struct scalar_choice *scalars;
    int scalar_count;
    struct tensor tensors[MAX_TENSORS];
    struct operand operands[MAX_TENSORS];
};

enum { FORMAT_KEY_COUNT = 4 };
extern const enum key format_keys[FORMAT_KEY_COUNT];
/* What tensor `t` has for one of those keys; NULL for the default, and for an ordinary order. */
const char *builder_format_word(const struct builder *b, int t, enum key key);

/* As config_add_text. */
bool document_add(struct case_list *list, const cJSON *root, const char *origin, const char *folder,
                  struct error *err);
/* Start with the first five members set. Leaves the case in `c`. */
bool build_case(struct builder *b);

/* The steps, in order. */
bool build_kernel(struct builder *b);
bool build_params(struct builder *b);
bool build_operands(struct builder *b);
bool build_check_required_params(struct builder *b);
bool build_read_files(struct builder *b);
bool build_dtypes(struct builder *b);
bool build_shapes(struct builder *b);
bool build_output_shapes(struct builder *b, struct program *program, struct node *nodes);
void build_following_extents(struct builder *b);
bool build_requirements(struct builder *b);
bool build_returns(struct builder *b);
bool build_check_scratch_names(struct builder *b);
bool build_layouts(struct builder *b);
bool build_data(struct builder *b);
bool build_accuracy(struct builder *b);
bool build_check_overlaps(struct builder *b);
bool build_formats(struct builder *b);
bool build_stochastic_casts(struct builder *b);
bool build_rng(struct builder *b);
bool build_check_stream(struct builder *b);
bool build_check_empty_groups(struct builder *b);
bool build_check_domain(struct builder *b);
bool build_measurement(struct builder *b);
void build_id(struct builder *b);
void build_json(struct builder *b);

/* These find a setting, or NULL, and mark it as used. */
struct setting *builder_take(struct builder *b, enum key key);
struct setting *builder_take_named(struct builder *b, enum key key, const char *name,
                                   bool of_output);
struct setting *builder_use(struct setting *setting);
/* A built-in op's names match in any letter case, and an expression's only exactly. */
bool builder_same_name(const struct builder *b, const char *written, const char *name);

/* Leaves a setting, which may be NULL, to other cases, with b->err as the reason. Fails where
 * there are none. */
bool builder_decline(struct builder *b, struct setting *setting);
/* Declines the params or tensors that have not been taken, naming the nearest of `names`. */
bool builder_decline_rest(struct builder *b, enum key key, bool of_output, const char *const *names,
                          int count);

/* Puts the setting's place before b->err's message; for NULL, the case's. */
void builder_locate(struct builder *b, const struct setting *setting);
#define builder_blame(b, setting) (builder_locate(b, setting), error_failed())
#define builder_refuse(b, setting, ...)                                                            \
    (error_store((b)->err, ERROR_INPUT, __VA_ARGS__), builder_blame(b, setting))

/* These take a key, and leave the result as it is where the key is unset. */
bool builder_flag(struct builder *b, enum key key, bool *flag);
bool builder_count(struct builder *b, enum key key, uint64_t least, uint64_t most, uint64_t *count);
/* The same, for a setting that has been taken or is NULL. An amount is finite, and 0 or more. */
bool builder_word(struct builder *b, const struct setting *setting, const char *const *words,
                  int count, int *position);
bool builder_amount(struct builder *b, const struct setting *setting, double *amount);

/* The first of these keys that the tensor has, or NULL. */
const struct setting *operand_setting_among(const struct operand *operand, enum key first,
                                            enum key last);
/* Whether its shape broadcasts to the case's, or to that of the case's blocks. */
bool builder_broadcasts(const struct builder *b, const struct tensor *tensor);
/* NULL where the case has no such param. */
struct scalar_choice *builder_scalar(const struct builder *b, const char *name);
/* The dtype of a tensor that names none, in a case of this dtype. */
enum dtype builder_implied_dtype(const struct builder *b, int tensor, enum dtype dtype);
enum accuracy builder_default_accuracy(const struct bench_case *c);
enum stream builder_default_stream(const struct bench_case *c);
/* "c", "f", or NULL for any other order. */
const char *operand_order_word(const struct operand *operand);

/* "3x4"; "scalar" for rank 0. */
const char *builder_shape_text(struct builder *b, const struct shape *shape);
const char *builder_join(struct builder *b, const int64_t *numbers, int count, const char *between);
