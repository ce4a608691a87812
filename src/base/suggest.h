/* Finds the valid word nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* Start as {.word = "dtpye"}, offer every valid word, then read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* NULL until something has been offered. */
    size_t distance;  /* Edits from `word` to `best`, letter case aside. */
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
