/* Replaces code that the host's compiler rejects by a call to a function that nothing defines.
 * The linker drops what the kernel cannot reach, so the link fails only if the kernel needs it. */
#pragma once

#include "base/text.h"

/* Replaces, in preprocessed text, each { } block in which the compiler's log has an error, and
 * each such call outside a block. Appends those errors to `causes`. False if nothing is replaced.
 */
bool stubs_replace_errors(struct text *preprocessed, const char *log, struct text *causes);

/* For a linker's error about a stub, the compiler's error that made it one. Else `error`. */
const char *stubs_cause(const char *error, const struct text *causes);
