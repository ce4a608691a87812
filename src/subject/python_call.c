#include "subject/python.h"

#include "base/memory.h"

#include <fenv.h>
#include <stdlib.h>

enum { ANSWER_BYTES = 1 << 17 };

static python_adapter *the_adapter;

void python_set_adapter(python_adapter *adapter) {
    the_adapter = adapter;
}

char *python_query(enum python_action action) {
    char *answer = the_adapter ? xcalloc(ANSWER_BYTES, 1) : NULL;
    if (answer && the_adapter(action, NULL, NULL, NULL, answer, ANSWER_BYTES) == PYTHON_DONE &&
        *answer)
        return answer;
    free(answer);
    return NULL;
}

/* The supervisor starts a plain worker when it cannot have one in Python. */
static bool explain_absence(struct error *err) {
    char *script = python_worker_script(err);
    if (script)
        error_store(err, ERROR_SYSTEM,
                    "cannot start %s, which must be Python 3.10 or later; GPUELEM_PYTHON names "
                    "another interpreter",
                    python_interpreter());
    free(script);
    return false;
}

static bool ask(enum python_action action, const struct host_context *context, const void *argument,
                struct error *err) {
    if (!the_adapter)
        return explain_absence(err);
    /* Loading a library that was built with -ffast-math makes the thread flush subnormals, which
     * the references must not do. */
    fenv_t arithmetic;
    fegetenv(&arithmetic);
    enum python_status status =
        the_adapter(action, context, context->stream, argument, err->message, sizeof err->message);
    fesetenv(&arithmetic);
    static const enum error_kind kinds[] = {[PYTHON_DECLINED] = ERROR_DECLINED,
                                            [PYTHON_FAILED] = ERROR_REFUSED,
                                            [PYTHON_OUT_OF_MEMORY] = ERROR_UNSUPPORTED,
                                            [PYTHON_BROKEN] = ERROR_INPUT};
    if (status != PYTHON_DONE)
        err->kind = kinds[status];
    return status == PYTHON_DONE;
}

static bool open_function(struct host_context *context, struct error *err) {
    return ask(PYTHON_OPEN, context, context->arguments, err);
}

static bool prepare(struct host_context *context, size_t calls, size_t sets, struct error *err) {
    (void)calls;
    return ask(PYTHON_PREPARE, context, &sets, err);
}

static bool call(struct host_context *context, const struct bindings *bindings, struct error *err) {
    return ask(PYTHON_CALL, context, bindings->addresses, err);
}

static bool finish(struct host_context *context, struct error *err) {
    return ask(PYTHON_FINISH, context, NULL, err);
}

static void close_function(struct host_context *context) {
    struct error ignored;
    ask(PYTHON_CLOSE, context, NULL, &ignored);
}

const struct host_routine python_routine = {
    .runs_on_cpu = true,
    .is_capturable = true,
    .is_user_code = true,
    .open = open_function,
    .prepare = prepare,
    .call = call,
    .finish = finish,
    .close = close_function,
};
