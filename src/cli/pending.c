/* Lets the program link while these parts are being written. Each aborts, and a real one wins. */
#include <stdlib.h>

#define PENDING(name)                                                                              \
    __attribute__((weak)) void name(void);                                                         \
    void name(void) {                                                                              \
        abort();                                                                                   \
    }

PENDING(compile_signature)
PENDING(random_checker_create)
PENDING(random_checker_feed)
PENDING(random_checker_finish)
PENDING(random_checker_destroy)
PENDING(native_units)
PENDING(native_gausses)
