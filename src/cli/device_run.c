#include "base/file.h"
#include "cli/run.h"
#include "cli/saved.h"
#include "soak/session.h"

#include <math.h>

static void observe(void *context, enum session_event event, size_t position) {
    struct device_run *device = context;
    if (event == SESSION_FINISHED && device->run->gate.fail_on & FAIL_ON_LIMIT)
        result_fail_on_limits(&device->session.report.results[position]);
    if (event == SESSION_FINISHED || event == SESSION_SAMPLED)
        checkpoint_offer(&device->checkpoint, &device->session.report);
    pthread_mutex_lock(&device->run->progress_lock);
    if (event == SESSION_SAMPLED)
        progress_note_soak(&device->run->progress, &device->session.report.soak);
    else
        progress_note(&device->run->progress, event, position);
    pthread_mutex_unlock(&device->run->progress_lock);
}

static void watch_sweep(void *context, const struct bench_case *c, size_t done, size_t planned) {
    struct device_run *device = context;
    pthread_mutex_lock(&device->run->progress_lock);
    progress_note_sweep(&device->run->progress, c, done, planned);
    pthread_mutex_unlock(&device->run->progress_lock);
}

void device_run_start(struct device_run *device, struct run *run, struct device_choice choice) {
    device->run = run;
    device->destinations = run->destinations;
    device->session = (struct session){
        .supervisor = {.list = &run->list, .choice = choice, .settings = run->settings},
        .gate = run->gate,
        .observe = observe,
        .context = device};
    device->session.supervisor.settings.sweep_watcher = (struct sweep_watcher){watch_sweep, device};
    report_start(&device->session.report, run->ranks.global);
    device->session.report.fell_back = choice.fell_back;
    for (size_t k = 0; k < run->options->labels.count; k++) {
        char *value = arena_strdup(&device->session.report.arena, run->options->labels.words[k]);
        const char *key = strsep(&value, "=");
        report_set_label(&device->session.report, key, value);
    }
}

void *device_run_open(void *device) {
    struct device_run *self = device;
    self->is_open = supervisor_open(&self->session.supervisor, &self->err);
    self->stopped = !self->is_open;
    self->session.report.device = self->session.supervisor.facts;
    return NULL;
}

/* So that one table accounts for every problem of a folder. */
static void add_left_out(struct device_run *device) {
    const struct problems *problems = &device->run->problems;
    for (size_t k = 0; k < problems->left_out_count; k++) {
        struct result result = {.id = problems->left_out[k].name, .threshold_percent = NAN};
        if (!options_select(device->run->options, result.id))
            continue;
        result_set_status(&result, STATUS_SKIP, "%s", problems->left_out[k].reason);
        report_add(&device->session.report, &result);
    }
}

void *device_run_run(void *device) {
    struct device_run *self = device;
    if (self->is_open) {
        bool soaks = self->run->settings.soak_seconds > 0;
        self->stopped = !(soaks ? session_soak : session_run)(&self->session, &self->err);
        supervisor_close(&self->session.supervisor);
        add_left_out(self);
    }
    return NULL;
}

/* Fills in {host}, {rank} and {device}. The report owns the path. */
static const char *expand(struct device_run *device, const char *pattern) {
    struct report *report = &device->session.report;
    return arena_adopt(&report->arena, output_path(pattern, report));
}

static bool make_folder(struct device_run *device, const char **folder, struct error *err) {
    if (!*folder)
        return true;
    *folder = expand(device, *folder);
    return file_make_directories(*folder, err);
}

static bool load_baseline(struct device_run *device, struct error *err) {
    const struct options *options = device->run->options;
    if (device->run->gate.paired)
        session_pair_with(&device->session, &device->run->old_list, &device->baseline);
    if (!options->baseline)
        return true;
    if (!saved_load(expand(device, options->baseline), options, &device->baseline, err))
        return false;
    device->session.baseline = &device->baseline;
    device->destinations.baseline = device->baseline.path;
    return compare_check_timed(&device->baseline, err) &&
           compare_check_devices(&device->baseline.device, &device->session.report.device,
                                 &device->run->gate, err);
}

/* Only a notice, since a script may have put something of its own in the name. */
static void warn_of_shared_names(const struct run *run) {
    for (size_t k = 0; run->ranks.global > 0 && k < run->destinations.file_count; k++) {
        const struct output *file = &run->destinations.files[k];
        bool apart_by_host = run->ranks.local == 0 && strstr(file->pattern, "{host}");
        if (!apart_by_host && !strstr(file->pattern, "{rank}") &&
            !strstr(file->pattern, "{device}"))
            print_notice("-o %s: ranks that share a name overwrite each other; put {rank} in it",
                         file->pattern);
    }
}

/* One run's dump is often the next one's data, and an emitted source the start of a kernel. */
static bool protect_inputs_from_case(const struct device_run *device, size_t position,
                                     struct error *err) {
    const struct run_settings *settings = &device->session.supervisor.settings;
    const struct input_files *inputs = &device->destinations.inputs;
    const struct bench_case *c = &device->run->list.cases[position];
    struct arena arena = {0};
    bool ok = !settings->source_folder ||
              input_files_protect(
                  inputs, "--emit-source",
                  arena_printf(&arena, "%s/%zu.cu", settings->source_folder, position), err);
    for (int t = 0; ok && settings->dump_folder && t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        const char *stem =
            arena_printf(&arena, "%s/%zu/%s", settings->dump_folder, position, tensor->name);
        ok = input_files_protect(inputs, "--dump", arena_printf(&arena, "%s.npy", stem), err) &&
             (!tensor->is_input || !tensor->is_output ||
              input_files_protect(inputs, "--dump", arena_printf(&arena, "%s.before.npy", stem),
                                  err));
    }
    arena_free(&arena);
    return ok;
}

bool device_run_prepare(struct device_run *device, struct error *err) {
    struct run_settings *settings = &device->session.supervisor.settings;
    const struct destinations *destinations = &device->destinations;
    if (!load_baseline(device, err) || !make_folder(device, &settings->dump_folder, err) ||
        !make_folder(device, &settings->source_folder, err) ||
        !destinations_protect_inputs(destinations, &device->session.report, err) ||
        !destinations_check(destinations, &device->session.report, err))
        return false;
    for (size_t k = 0; k < device->run->list.count; k++)
        if (!protect_inputs_from_case(device, k, err))
            return false;
    warn_of_shared_names(device->run);
    checkpoint_start(&device->checkpoint, destinations, &device->session.report);
    return true;
}

struct content device_run_compare(struct device_run *device) {
    struct session *session = &device->session;
    struct error checked_before;
    bool compared =
        session->baseline && compare_reports(session->baseline, &session->report, &session->gate,
                                             &device->comparison, &checked_before);
    return (struct content){.report = &session->report,
                            .comparison = compared ? &device->comparison : NULL};
}

/* With a baseline, the comparison applies --fail-on. */
static bool fails_gate(const struct device_run *device, const struct result *result) {
    return result_is_bad(result) ||
           (!device->session.baseline && compare_fails_on(result, device->run->gate.fail_on));
}

enum exit_status device_run_status(const struct device_run *device) {
    const struct report *report = &device->session.report;
    bool write_failed = false;
    for (size_t k = 0; k < report->result_count; k++) {
        write_failed |= report->results[k].write_failed;
        if (!report->results[k].write_failed && fails_gate(device, &report->results[k]))
            return EXIT_FAILED;
    }
    if (write_failed)
        return EXIT_UNAVAILABLE;
    if (device->comparison.never_ran)
        return EXIT_BAD_INPUT;
    if (device->comparison.failure_count)
        return EXIT_FAILED;
    bool all_skipped = report_count(report, STATUS_SKIP) == report->result_count;
    bool lacks_evidence = all_skipped || report_skipped_user_code(report);
    return device->stopped || (lacks_evidence && !device->run->gate.allow_skip) ? EXIT_UNAVAILABLE
                                                                                : EXIT_PASSED;
}

bool device_run_save(struct device_run *device, const struct content *content) {
    struct report *report = &device->session.report;
    /* A failed run as the baseline would let the retry pass. */
    if (device_run_status(device) != EXIT_PASSED || !report->complete)
        destinations_keep_baseline(&device->destinations, report);
    bool saved = destinations_save(&device->destinations, content);
    checkpoint_finish(&device->checkpoint, report, saved);
    return saved;
}

void device_run_free(struct device_run *device) {
    supervisor_close(&device->session.supervisor);
    checkpoint_finish(&device->checkpoint, &device->session.report, true);
    comparison_free(&device->comparison);
    report_free(&device->baseline);
    report_free(&device->session.report);
}
