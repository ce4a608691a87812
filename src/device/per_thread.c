#include "device/per_thread.h"

#include <stdatomic.h>
#include <stdlib.h>

void *per_thread_get(struct per_thread *all, size_t state_bytes) {
    for (struct thread_slot *slot = all->slots; slot; slot = slot->next)
        if (pthread_equal(slot->owner, pthread_self()))
            return slot->state;

    struct thread_slot *slot = xcalloc(1, sizeof *slot);
    *slot = (struct thread_slot){pthread_self(), xcalloc(1, state_bytes), all->slots};
    while (!atomic_compare_exchange_weak(&all->slots, &slot->next, slot))
        continue;
    return slot->state;
}

void per_thread_free(struct per_thread *all, void (*release)(void *state)) {
    for (struct thread_slot *slot = atomic_exchange(&all->slots, NULL), *next; slot; slot = next) {
        next = slot->next;
        release(slot->state);
        free(slot->state);
        free(slot);
    }
}
