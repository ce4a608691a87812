/* Stacks that one host thread switches between. */
#pragma once

#include <stddef.h>

#if !defined(__x86_64__)
#include <ucontext.h>
#endif

/* A zeroed one stands for the host thread's own stack. */
struct fiber {
#if defined(__x86_64__)
    void *stack_pointer;
#else
    ucontext_t context;
#endif
    const void *stack;
    size_t stack_bytes;
    void (*body)(void *argument); /* Never returns. */
    void *argument;
    struct fiber *resumer;
};

/* The body starts at the first switch to the fiber. */
void fiber_create(struct fiber *fiber, void *stack, size_t stack_bytes, void (*body)(void *),
                  void *argument);
void fiber_switch(struct fiber *from, struct fiber *to);
