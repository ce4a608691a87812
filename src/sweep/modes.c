#include "sweep/modes.h"

#include "config/config.h"
#include "run/verify.h"

#include <stdlib.h>

enum { REPEATS = 8, MANY_ROWS = 65535 };

void sweep_fail(struct result *result, enum fault_kind kind, const char *tensor, char *detail) {
    struct fault fault = {.kind = kind, .tensor = tensor, .detail = detail};
    char *message = fault_describe(&fault);
    result_add_fault(result, &fault);
    result_set_status(result, STATUS_FAIL, "%s", message);
    free(message);
    free(detail);
}

void sweep_run_variant(struct device *device, const struct bench_case *c,
                       const struct variant *variant, struct result *result) {
    enum sweep_mode mode = variant->mode;
    struct verify_options options = {
        .placement = mode == MODE_GUARD_PAGE ? PLACE_AT_EDGE : PLACE_ANYWHERE,
        .repeats = mode == MODE_REPEATS ? REPEATS : 0,
        .skips_remedy = !variant->seeks_remedy,
        /* The CPU device takes seconds over that many blocks, and other variants repeat. */
        .launch_once =
            device->facts.kind == DEVICE_CPU && mode == MODE_PLAIN && rows_count(c) > MANY_ROWS,
    };
    struct error err;
    if (!config_recheck(c, &err))
        result_set_status(result, STATUS_SKIP, "%s", err.message);
    else if (mode == MODE_TWO_CALLS)
        sweep_try_two_calls(device, c, result);
    else if (mode == MODE_MANY_SEEDS)
        sweep_try_orders(device, c, result);
    else if (mode == MODE_BATCHES)
        sweep_try_batches(device, c, result);
    else
        verify_case(device, c, &options, result);
    result->id = c->id; /* Even a skipped variant's result needs one to be sent. */
}
