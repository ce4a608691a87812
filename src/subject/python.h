/* Calls to a user's Python function. They go to python/gpuelem, which then hosts this process. */
#pragma once

#include "device/job.h"

/* With what `argument` points to. python/gpuelem/_worker.py repeats both enums. */
enum python_action {
    PYTHON_OPEN,    /* JSON text: the function, its arguments and the tensors' layouts. */
    PYTHON_PREPARE, /* A size_t: how many sets of buffers the next calls take. */
    PYTHON_CALL,    /* The tensors' addresses. */
    PYTHON_FINISH,
    PYTHON_CLOSE,
    /* These take no job, and answer in the message. */
    PYTHON_TAKE_NOTE,    /* A note on the calls so far, which is then forgotten; or nothing. */
    PYTHON_LIST_SOURCES, /* JSON text: for each file that the user's code has loaded, its name. */
    PYTHON_LOCATE,       /* "at ops.py:12", where the user's code is running; or nothing. */
};
enum python_status {
    PYTHON_DONE,
    PYTHON_DECLINED, /* By the function's own check. */
    PYTHON_FAILED,
    PYTHON_OUT_OF_MEMORY,
    PYTHON_BROKEN,
};

/* `job` tells the open functions apart. Any status but PYTHON_DONE comes with a message. */
typedef enum python_status python_adapter(enum python_action action, const void *job, void *stream,
                                          const void *argument, char *message, size_t capacity);

/* A path, or a name to look up on the PATH. */
const char *python_interpreter(void);
/* The script for it to run, which the caller frees. NULL on failure. */
char *python_worker_script(struct error *err);

void python_set_adapter(python_adapter *adapter);
/* The answer to an action that takes no job, which the caller frees. NULL for none, as in a worker
 * that Python does not host. */
char *python_query(enum python_action action);

/* Its step's arguments are that JSON text. */
extern const struct host_routine python_routine;
