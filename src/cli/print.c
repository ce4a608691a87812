#include "cli/options.h"
#include "report/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void print_notice(const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;

    struct text notice = {0};
    text_add(&notice, "gpuelem: ");
    for (char *rest = message; rest;) {
        escape_plain(&notice, strsep(&rest, "\n"));
        text_add(&notice, "\n");
    }
    fputs(notice.data, stderr); /* In one piece, since ranks and threads share it. */
    text_free(&notice);
    free(message);
}

enum exit_status print_error(const struct error *err) {
    print_notice("%s", err->message);
    return err->kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_UNAVAILABLE;
}

bool print_text(struct text *text) {
    bool ok = (fwrite(text_string(text), 1, text->length, stdout) == text->length &&
               fflush(stdout) == 0) ||
              errno == EPIPE;
    if (!ok)
        print_notice("cannot write to standard output: %s", strerror(errno));
    text_free(text);
    return ok;
}
