#include "device/cpu/fiber.h"

#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): these exist only under AddressSanitizer. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **, const void *, size_t);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *, const void **, size_t *);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Also learns where the previous stack lies, which we do not know of the host thread's own. */
static void arrive(struct fiber *fiber, void *fake_stack) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &fiber->resumer->stack,
                                        &fiber->resumer->stack_bytes);
}

static void begin(struct fiber *fiber) {
    arrive(fiber, NULL);
    fiber->body(fiber->argument);
}

#if defined(__x86_64__)

/* swapcontext makes a system call for the signal mask, which costs many times the switch itself.
 * `fiber` stays in the first argument's register, where `begin` expects it. */
void fiber_swap_stacks(struct fiber *fiber, void **save, void *restore);
__asm__(".pushsection .text\n"
        ".globl fiber_swap_stacks\n"
        ".hidden fiber_swap_stacks\n"
        ".type fiber_swap_stacks, @function\n"
        "fiber_swap_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rsi)\n"
        "    mov %rdx, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection\n");

static void prepare(struct fiber *fiber, char *stack) {
    enum { SAVED_REGISTERS = 6 };
    uintptr_t *top = (uintptr_t *)(stack + fiber->stack_bytes);
    top[-1] = 0; /* Where a caller's address would be. */
    top[-2] = (uintptr_t)begin;
    fiber->stack_pointer = top - 2 - SAVED_REGISTERS;
}

static void swap(struct fiber *from, struct fiber *to) {
    fiber_swap_stacks(to, &from->stack_pointer, to->stack_pointer);
}

#else

static _Thread_local struct fiber *resumed;

static void begin_resumed(void) {
    begin(resumed);
}

static void prepare(struct fiber *fiber, char *stack) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = fiber->stack_bytes};
    makecontext(&fiber->context, begin_resumed, 0);
}

static void swap(struct fiber *from, struct fiber *to) {
    resumed = to;
    swapcontext(&from->context, &to->context);
}

#endif

void fiber_create(struct fiber *fiber, void *stack, size_t stack_bytes, void (*body)(void *),
                  void *argument) {
    *fiber = (struct fiber){
        .stack = stack, .stack_bytes = stack_bytes, .body = body, .argument = argument};
    prepare(fiber, stack);
}

void fiber_switch(struct fiber *from, struct fiber *to) {
    void *fake_stack = NULL;
    to->resumer = from;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_bytes);
    swap(from, to);
    arrive(from, fake_stack);
}
