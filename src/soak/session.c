#include "soak/session.h"

#include "base/clock.h"
#include "soak/judge.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEWEST_SAMPLES = 60,
    MOST_SAMPLES = 3600,
    START_SECONDS = 1800, /* A CPU's first touch of a terabyte takes a good part of it. */
    SPARE_SECONDS = 60,
};

/* One second, but for soaks under a minute or over an hour. */
static double sample_seconds(double duration_seconds) {
    return fmax(fmin(duration_seconds / FEWEST_SAMPLES, 1), duration_seconds / MOST_SAMPLES);
}

/* False only when interrupted. A worker that dies or hangs gives a period that has failed. */
static bool ask_for_period(struct session *session, struct message ask, double timeout_seconds,
                           struct period *period, struct error *err) {
    struct message reply;
    enum answer answer =
        process_ask(&session->supervisor.process, &ask, timeout_seconds, &reply, err);
    if (answer == ANSWER_GIVEN) {
        memcpy(period, reply.body, sizeof *period);
        free(reply.body);
    } else {
        *period = (struct period){.end_seconds = soak_seconds(&session->report.soak),
                                  .sensors = sensors_unknown(),
                                  .failed = true,
                                  .err = *err};
    }
    return answer != ANSWER_INTERRUPTED;
}

static bool sample(struct session *session, struct judge *judge, double timeout_seconds,
                   struct error *err) {
    const struct soak *soak = &session->report.soak;
    double step = sample_seconds(soak->duration_seconds);
    while (soak_seconds(soak) < soak->duration_seconds) {
        double until = fmin(step * (floor(soak_seconds(soak) / step) + 1), soak->duration_seconds);
        struct message ask = {ASK_SOAK, .body = (char *)&until, .bytes = sizeof until};
        struct period period;
        if (!ask_for_period(session, ask, step + timeout_seconds, &period, err))
            return false;
        if (!judge_period(judge, &period))
            break;
        session->observe(session->context, SESSION_SAMPLED, 0);
    }
    return true;
}

bool session_soak(struct session *session, struct error *err) {
    struct run_settings *settings = &session->supervisor.settings;
    struct message ask = {ASK_START_SOAK, .body = (char *)&settings->soak_memory,
                          .bytes = sizeof settings->soak_memory};
    struct period period;
    struct judge judge;
    double started = clock_seconds();
    if (!ask_for_period(session, ask, START_SECONDS, &period, err))
        return false;
    /* Starting took at least one pass. */
    double timeout_seconds = SPARE_SECONDS + 10 * (clock_seconds() - started);
    session->report.complete =
        !judge_start(&judge, &session->report, settings->soak_seconds, &period) ||
        sample(session, &judge, timeout_seconds, err);
    judge_finish(&judge);
    return session->report.complete;
}
