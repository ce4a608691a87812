/* State of which each host thread has its own, and which a device frees when it closes. */
#pragma once

#include "base/memory.h"

#include <pthread.h>

struct thread_slot {
    pthread_t owner;
    void *state;
    struct thread_slot *next;
};

/* Starts as {0}. */
struct per_thread {
    struct thread_slot *_Atomic slots;
};

/* The calling thread's state, zeroed at first. A new thread may inherit that of an ended one. */
NEVER_NULL void *per_thread_get(struct per_thread *all, size_t state_bytes);
/* Calls `release` on each state, and frees it. */
void per_thread_free(struct per_thread *all, void (*release)(void *state));
