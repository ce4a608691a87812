/* What the readers of a case's `kernel` share. */
#pragma once

#include "config/builder.h"

/* kernel.c */
/* Keeps the text, and notes it among those that may name a param. */
bool kernel_read_expression(struct builder *b, const cJSON *item, const char **text);
bool kernel_refuse_lack(struct builder *b, const char *lack);

/* kernel_call.c */
bool kernel_read_call(struct builder *b, struct user_kernel *kernel);

/* kernel_names.c */
bool kernel_read_names(struct builder *b, struct user_kernel *kernel);
