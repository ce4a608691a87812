#pragma once

#include "base/text.h"
#include "cli/options.h"

/* Of one command, or of the whole tool for NULL. */
void help_write(const struct command *command, struct text *out);
