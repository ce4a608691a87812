#include "base/file.h"
#include "cli/run.h"
#include "cli/saved.h"

static void observe(void *context, enum session_event event, size_t position) {
    struct lane *lane = context;
    if (event == SESSION_FINISHED)
        checkpoint_offer(&lane->checkpoint, &lane->session.report);
    pthread_mutex_lock(&lane->run->progress_lock);
    progress_note(&lane->run->progress, event, position);
    pthread_mutex_unlock(&lane->run->progress_lock);
}

void lane_start(struct lane *lane, struct run *run, struct device_choice choice) {
    lane->run = run;
    lane->session = (struct session){
        .supervisor = {.list = &run->list, .choice = choice, .settings = run->settings},
        .gate = run->gate,
        .observe = observe,
        .context = lane};
    report_start(&lane->session.report, run->ranks.global);
}

void *lane_open(void *lane) {
    struct lane *self = lane;
    self->is_open = supervisor_open(&self->session.supervisor, &self->err);
    self->stopped = !self->is_open;
    self->session.report.device = self->session.supervisor.facts;
    return NULL;
}

void *lane_run(void *lane) {
    struct lane *self = lane;
    if (self->is_open) {
        self->stopped = !session_run(&self->session, &self->err);
        supervisor_close(&self->session.supervisor);
    }
    return NULL;
}

/* Fills in {host}, {rank} and {device}. The report owns the path. */
static const char *expand(struct lane *lane, const char *pattern) {
    struct report *report = &lane->session.report;
    return arena_adopt(&report->arena, output_path(&(struct output){.pattern = pattern}, report));
}

static bool make_folder(struct lane *lane, const char **folder, struct error *err) {
    if (!*folder)
        return true;
    *folder = expand(lane, *folder);
    return file_make_directories(*folder, err);
}

static bool load_baseline(struct lane *lane, struct error *err) {
    const struct options *options = lane->run->options;
    if (!options->baseline)
        return true;
    if (!saved_load(expand(lane, options->baseline), options, &lane->baseline, err))
        return false;
    lane->session.baseline = &lane->baseline;
    return compare_check_devices(&lane->baseline.device, &lane->session.report.device,
                                 &lane->run->gate, err);
}

/* Only a notice, since a script may have put something of its own in the name. */
static void warn_of_shared_names(const struct run *run) {
    for (size_t k = 0; run->ranks.global > 0 && k < run->destinations.file_count; k++) {
        const struct output *file = &run->destinations.files[k];
        bool apart_by_host = run->ranks.local == 0 && output_has(file, "{host}");
        if (!apart_by_host && !output_has(file, "{rank}") && !output_has(file, "{device}"))
            print_notice("-o %s: ranks that share a name overwrite each other; put {rank} in it",
                         file->pattern);
    }
}

bool lane_prepare(struct lane *lane, struct error *err) {
    struct run_settings *settings = &lane->session.supervisor.settings;
    const struct destinations *destinations = &lane->run->destinations;
    if (!load_baseline(lane, err) || !make_folder(lane, &settings->dump_folder, err) ||
        !make_folder(lane, &settings->source_folder, err) ||
        !destinations_spare_inputs(destinations, &lane->session.report,
                                   &lane->run->options->arguments, err) ||
        !destinations_check(destinations, &lane->session.report, err))
        return false;
    warn_of_shared_names(lane->run);
    checkpoint_start(&lane->checkpoint, destinations, &lane->session.report);
    return true;
}

struct subject lane_conclude(struct lane *lane) {
    struct session *session = &lane->session;
    struct error checked_before;
    bool compared =
        session->baseline && compare_reports(session->baseline, &session->report, &session->gate,
                                             &lane->comparison, &checked_before);
    return (struct subject){.report = &session->report,
                            .comparison = compared ? &lane->comparison : NULL};
}

/* With a baseline, the comparison has the say on skips and noise. */
static bool fails_gate(const struct lane *lane, const struct result *result) {
    unsigned fail_on = lane->session.baseline ? 0 : lane->run->gate.fail_on;
    bool is_noisy = result_is_timed(result) && (result->timing.flags & FLAG_NOISY);
    return result_is_bad(result) || ((fail_on & FAIL_ON_SKIP) && result->status == STATUS_SKIP) ||
           ((fail_on & FAIL_ON_NOISY) && is_noisy);
}

enum exit_status lane_status(const struct lane *lane) {
    const struct report *report = &lane->session.report;
    for (size_t k = 0; k < report->result_count; k++)
        if (fails_gate(lane, &report->results[k]))
            return EXIT_FAILED;
    if (lane->comparison.failure_count)
        return EXIT_FAILED;
    bool all_skipped = report_count(report, STATUS_SKIP) == report->result_count;
    return lane->stopped || all_skipped ? EXIT_UNAVAILABLE : EXIT_PASSED;
}

void lane_free(struct lane *lane) {
    supervisor_close(&lane->session.supervisor);
    checkpoint_finish(&lane->checkpoint, &lane->session.report, true);
    comparison_free(&lane->comparison);
    report_free(&lane->baseline);
    report_free(&lane->session.report);
}
