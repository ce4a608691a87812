/* Messages between the parent and a worker, over a socket that carries nothing else. */
#pragma once

#include <stddef.h>

/* The worker answers each ASK with one message: the one named here, or TELL_ERROR. */
enum message_kind {
    ASK_COUNT,      /* TELL_DONE, whose number is that of the GPUs. */
    ASK_DESCRIBE,   /* The number is a GPU's. TELL_FACTS. */
    ASK_OPEN,       /* The body is a struct device_choice. TELL_FACTS. */
    ASK_COMPILE,    /* The body is a request. TELL_DONE. */
    ASK_CASE,       /* The body is a request for one case. TELL_RESULT. */
    ASK_STEP,       /* The number is a side_step, the body a side_state. TELL_DONE, with one. */
    ASK_CONCLUDE,   /* The body is a side_state. TELL_RESULT. */
    ASK_SOURCES,    /* TELL_DONE, with what PYTHON_LIST_SOURCES gives. */
    ASK_START_SOAK, /* The body is a struct memory_share. TELL_PERIOD. */
    ASK_SOAK,       /* The body is the second to go on until, as a double. TELL_PERIOD. */

    TELL_DONE,
    TELL_FACTS,
    TELL_RESULT,
    TELL_PERIOD,
    TELL_PHASE, /* The number is the phase. Any number of these may come before the answer. */
    TELL_PLACE, /* Of a crash, in words. The worker is about to die. */
    TELL_ERROR, /* The number is its kind. */
};

/* What the worker's time goes to. Only the first counts against a case's time limit. */
enum phase {
    PHASE_RUNNING,
    PHASE_FIRST_CALL, /* Of a Python function on new tensors, which may set off a JIT. */
    PHASE_COMPILING,  /* Importing and autotuning too. */
    PHASE_COUNT,
};

struct message {
    enum message_kind kind;
    int number;
    char *body; /* May be NULL for sending. The receiver frees it, and finds a NUL after it. */
    size_t bytes;
};

enum channel_status { CHANNEL_OK, CHANNEL_CLOSED, CHANNEL_LATE, CHANNEL_INTERRUPTED };

/* A deadline is in clock_seconds, and may be INFINITY. */
enum channel_status channel_send(int socket, const struct message *message, double deadline);
enum channel_status channel_receive(int socket, struct message *message, double deadline);
