/* How a case is launched and timed. */
#include "config/builder.h"

#include <math.h>

enum { MAX_BLOCK = 1024, MAX_PER_THREAD = 16 };

static bool decline_override(struct builder *b, struct setting *setting) {
    error_store(b->err, ERROR_INPUT, "unused: the %s impl has no %s to set; remove it",
                impl_names[b->c.impl], keys[setting->key].name);
    return builder_decline(b, setting);
}

static bool read_dependent(struct builder *b) {
    struct setting *setting = settings_find(b->settings, KEY_DEPENDENT);
    if (setting && b->c.impl != IMPL_TUNED)
        return decline_override(b, setting);
    bool ok = builder_flag(b, KEY_DEPENDENT, &b->c.launch.is_dependent);
    b->c.launch.is_serial = setting && !b->c.launch.is_dependent;
    return ok;
}

static bool read_override(struct builder *b, enum key key, uint64_t most, uint32_t *override) {
    struct setting *setting = settings_find(b->settings, key);
    enum impl impl = b->c.impl;
    if (!setting)
        return true;
    if (impl == IMPL_VENDOR || (impl != IMPL_TUNED && key != KEY_BLOCK && key != KEY_GRID))
        return decline_override(b, setting);
    uint64_t value;
    if (!builder_count(b, key, 1, most, &value))
        return false;
    *override = (uint32_t)value;
    return key != KEY_VECTOR || (value & (value - 1)) == 0 ||
           builder_refuse(b, setting, "must be 1, 2, 4, 8 or 16, not %u", *override);
}

static bool read_limit(struct builder *b, enum key key, double *limit) {
    *limit = NAN;
    return builder_amount(b, builder_take(b, key), limit);
}

bool build_measurement(struct builder *b) {
    struct bench_case *c = &b->c;
    int timing = TIMING_COLD;
    if (!builder_word(b, builder_take(b, KEY_TIMING), timing_mode_names,
                      COUNT_OF(timing_mode_names), &timing))
        return false;
    c->timing = timing;
    return read_override(b, KEY_BLOCK, MAX_BLOCK, &c->launch.block) &&
           read_override(b, KEY_GRID, INT32_MAX, &c->launch.grid) &&
           read_override(b, KEY_VECTOR, MAX_PER_THREAD, &c->launch.vector) &&
           read_override(b, KEY_UNROLL, MAX_PER_THREAD, &c->launch.unroll) && read_dependent(b) &&
           builder_flag(b, KEY_REPEATABLE, &c->must_repeat) &&
           builder_flag(b, KEY_BATCH_INVARIANT, &c->must_be_batch_invariant) &&
           read_limit(b, KEY_THRESHOLD, &c->threshold_percent) &&
           read_limit(b, KEY_MIN_GB_PER_S, &c->min_gb_per_s) &&
           read_limit(b, KEY_MIN_PERCENT_OF_PEAK, &c->min_percent_of_peak);
}
