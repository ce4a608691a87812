#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_store(struct error *err, enum error_kind kind, const char *format, ...) {
    struct error fresh = {.kind = kind}; /* An argument may point into the old message. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void error_prefix(struct error *err, const char *format, ...) {
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_store(err, err->kind, "%s: %s", context, err->message);
}
