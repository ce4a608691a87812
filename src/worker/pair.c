/* One worker runs both sides where it can, since they then share their buffers. But a process has
 * only one Python module, torch.library op or extension of each name, so Python code
 * gets a worker for each side, and this process has them take turns. */
#include "worker/pair.h"

#include "base/json.h"
#include "run/bench.h"
#include "run/turns.h"
#include "worker/asking.h"
#include "worker/side.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct parted_pair {
    struct supervisor *supervisors[SIDE_COUNT];
    struct result *results[SIDE_COUNT];
    double seconds;
    bool is_stopped; /* The run must stop. */
    struct error *err;
};

/* These are false when the side has failed, which its result then says, or the run must stop. */

static bool ask(struct parted_pair *pair, enum side side, const struct message *message,
                struct message *reply) {
    pair->is_stopped = !supervisor_ask(pair->supervisors[side], message, pair->seconds, reply,
                                       pair->results[side], pair->err);
    return reply->body != NULL;
}

static bool step(struct parted_pair *pair, enum side side, enum side_step which,
                 struct side_state *state) {
    struct message message = {ASK_STEP, (int)which, (char *)state, sizeof *state}, reply;
    if (!ask(pair, side, &message, &reply))
        return false;
    if (reply.bytes == sizeof *state)
        memcpy(state, reply.body, sizeof *state);
    free(reply.body);
    return true;
}

static bool take_sample(void *pair, enum side side, double *launch_us) {
    struct side_state state = {0};
    bool ok = step(pair, side, SIDE_TAKE, &state);
    *launch_us = state.launch_us;
    return ok;
}

/* Both sides get one shape of batch, so that the batch's own cost is the same for both. */
static bool start_timers(struct parted_pair *pair) {
    double old_us, new_us;
    if (!take_sample(pair, SIDE_OLD, &old_us) || !take_sample(pair, SIDE_NEW, &new_us))
        return false;
    struct side_state old = {.launch_us = fmax(old_us, new_us)}, new = old;
    if (!step(pair, SIDE_OLD, SIDE_SHAPE, &old) || !step(pair, SIDE_NEW, SIDE_SHAPE, &new))
        return false;
    new.shape =
        turns_shorten(old.shape.sets < new.shape.sets ? old.shape : new.shape, new.launch_us);
    return step(pair, SIDE_OLD, SIDE_START, &new) && step(pair, SIDE_NEW, SIDE_START, &new);
}

/* Also frees the side's memory, so it is called with no samples where none were taken. */
static bool conclude(struct parted_pair *pair, enum side side, const struct timer *timer) {
    struct supervisor *supervisor = pair->supervisors[side];
    struct result *result = pair->results[side], concluded = {0};
    if (pair->is_stopped || !supervisor->process.pid)
        return false;
    struct side_state state = {.sample_count = timer ? timer->sample_count : 0};
    if (timer)
        memcpy(state.samples_us, timer->samples_us, sizeof state.samples_us);
    struct message message = {ASK_CONCLUDE, .body = (char *)&state, .bytes = sizeof state};
    pair->is_stopped =
        !supervisor_ask_result(supervisor, &message, pair->seconds, &concluded, NULL, pair->err);
    result_free(timer ? result : &concluded);
    if (timer)
        *result = concluded;
    return !pair->is_stopped && result->status == STATUS_PASS;
}

static bool open_side(struct parted_pair *pair, enum side side, struct request request) {
    request.is_side = true;
    pair->is_stopped = !supervisor_ask_case(pair->supervisors[side], request, pair->seconds,
                                            pair->results[side], NULL, pair->err);
    return !pair->is_stopped && pair->results[side]->status == STATUS_PASS;
}

/* NULL on failure. */
static cJSON *list_sources(struct parted_pair *pair, enum side side) {
    struct message reply;
    if (!ask(pair, side, &(struct message){.kind = ASK_SOURCES}, &reply))
        return NULL;
    cJSON *sources = cJSON_Parse(reply.body);
    free(reply.body);
    return sources;
}

static void note_common_sources(struct parted_pair *pair) {
    cJSON *old = list_sources(pair, SIDE_OLD), *new = old ? list_sources(pair, SIDE_NEW) : NULL;
    cJSON *named = cJSON_CreateObject(), *source;
    struct text list = {0};
    cJSON_ArrayForEach(source, new) {
        if (!cJSON_GetObjectItemCaseSensitive(old, source->string) || !cJSON_IsString(source) ||
            cJSON_GetObjectItemCaseSensitive(named, source->valuestring))
            continue;
        cJSON_AddNullToObject(named, source->valuestring);
        text_printf(&list, "%s%s (%s)", list.length ? ", " : "", source->valuestring,
                    source->string);
    }
    if (list.length)
        result_add_warning(pair->results[SIDE_NEW],
                           "both sides load the same %s, so a change there is not measured",
                           list.data);
    text_free(&list);
    cJSON_Delete(named);
    cJSON_Delete(old);
    cJSON_Delete(new);
}

static bool run_apart(struct supervisor *supervisor, size_t position, double threshold_percent,
                      struct result *result, struct result *old, struct error *err) {
    const struct bench_case *c = &supervisor->list->cases[position];
    const struct bench_case *old_case = supervisor->old_cases[position];
    if (!supervisor->old_side) {
        supervisor->old_side = xcalloc(1, sizeof *supervisor->old_side);
        supervisor->old_side->choice = supervisor->choice;
    }
    supervisor_turn_to(supervisor->old_side, old_case);
    struct parted_pair pair = {{supervisor->old_side, supervisor},
                               {old, result},
                               supervisor_case_seconds(supervisor, c),
                               .err = err};
    struct arena arena = {0};
    struct timer timers[SIDE_COUNT] = {0};
    const struct turns turns = {timers, take_sample, &pair};
    bool is_sampled =
        open_side(&pair, SIDE_OLD, (struct request){.config = old_case->json}) &&
        open_side(&pair, SIDE_NEW, supervisor_request(supervisor, position, &arena)) &&
        c->count > 0 && start_timers(&pair) &&
        turns_sample(&turns, supervisor->facts.kind, threshold_percent);
    arena_free(&arena);
    is_sampled = conclude(&pair, SIDE_NEW, is_sampled ? &timers[SIDE_NEW] : NULL) && is_sampled;
    is_sampled = conclude(&pair, SIDE_OLD, is_sampled ? &timers[SIDE_OLD] : NULL) && is_sampled;
    if (is_sampled)
        note_common_sources(&pair);
    if (old->status == STATUS_PASS)
        bench_apply_floors(c, result);
    return !pair.is_stopped;
}

static bool run_together(struct supervisor *supervisor, size_t position, double threshold_percent,
                         struct result *result, struct result *old, struct error *err) {
    const struct bench_case *c = &supervisor->list->cases[position];
    struct request old_alone = {.config = supervisor->old_cases[position]->json, .timed = true};
    struct arena arena = {0};
    struct request both = supervisor_request(supervisor, position, &arena);
    both.config = arena_printf(&arena, "[%s,%s]", old_alone.config, c->json);
    both.is_pair = true;
    both.threshold_percent = threshold_percent;
    double seconds = supervisor_case_seconds(supervisor, c);
    bool ok = supervisor_ask_case(supervisor, both, 2 * seconds, result, old, err);
    arena_free(&arena);
    if (!ok || old->id)
        return ok;
    /* Either side may have killed or hung the worker. It was the new one if the old passes alone.
     */
    ok = supervisor_ask_case(supervisor, old_alone, seconds, old, NULL, err);
    old->has_timing = false;
    if (old->status != STATUS_PASS)
        result_free(result);
    return ok;
}

bool pair_run(struct supervisor *supervisor, size_t position, double threshold_percent,
              struct result *result, struct result *old, struct error *err) {
    const struct bench_case *c = &supervisor->list->cases[position];
    const struct bench_case *old_case = supervisor->old_cases[position];
    bool has_python = subject_python.matches(c) || subject_python.matches(old_case);
    bool ok = (has_python ? run_apart : run_together)(supervisor, position, threshold_percent,
                                                      result, old, err);
    if (ok && old->status != STATUS_PASS && !result_is_bad(result)) {
        result_free(result);
        ok = supervisor_run_plainly(supervisor, position, result, err);
        result_add_note(result, "the old code did not pass: %s", old->message);
    }
    result_describe_case(result, c);
    result_describe_case(old, old_case);
    if (!ok) {
        result_free(result);
        result_free(old);
    }
    return ok;
}
