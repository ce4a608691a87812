#include "worker/worker.h"

#include "base/file.h"
#include "config/config.h"
#include "device/compile.h"
#include "device/crash.h"
#include "result/json/objects.h"
#include "run/bench.h"
#include "run/paired.h"
#include "soak/traffic.h"
#include "subject/python.h"
#include "sweep/modes.h"
#include "worker/channel.h"
#include "worker/choice.h"
#include "worker/request.h"
#include "worker/side.h"

#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct device *device; /* NULL before ASK_OPEN. */
static struct traffic traffic;
static struct held_side side;
static int served_socket;

typedef bool handler(const struct message *ask, struct message *reply, struct error *err);

static struct message tell(enum message_kind kind, char *text) {
    return (struct message){kind, .body = text, .bytes = strlen(text)};
}

static struct message tell_bytes(enum message_kind kind, const void *body, size_t bytes) {
    return (struct message){kind, .body = memcpy(xcalloc(1, bytes), body, bytes), .bytes = bytes};
}

static bool count_gpus(const struct message *ask, struct message *reply, struct error *err) {
    (void)ask;
    reply->kind = TELL_DONE;
    return device_count_gpus(&reply->number, err);
}

static bool describe_gpu(const struct message *ask, struct message *reply, struct error *err) {
    struct device_facts facts;
    if (!device_describe(DEVICE_CUDA, ask->number, &facts, err))
        return false;
    *reply = tell_bytes(TELL_FACTS, &facts, sizeof facts);
    return true;
}

static bool settle_ordinal(struct device_choice *choice, struct error *err) {
    int count;
    if (!device_count_gpus(&count, err))
        return false;
    if (count == 0)
        return error_set(err, ERROR_SYSTEM, "no GPU is visible; look at CUDA_VISIBLE_DEVICES");
    if (choice->wraps)
        choice->ordinal %= count;
    return choice->ordinal < count ||
           error_set(err, ERROR_SYSTEM, "there is no cuda:%d; the last visible GPU is cuda:%d",
                     choice->ordinal, count - 1);
}

static bool open_device(const struct message *ask, struct message *reply, struct error *err) {
    struct device_choice choice;
    memcpy(&choice, ask->body, sizeof choice);
    if (choice.core_share > 1)
        omp_set_num_threads((omp_get_max_threads() + choice.core_share - 1) / choice.core_share);
    if (choice.kind == DEVICE_CUDA && !settle_ordinal(&choice, err))
        return false;
    device = device_open(choice.kind, choice.ordinal, err);
    if (!device)
        return false;
    *reply = tell_bytes(TELL_FACTS, &device->facts, sizeof device->facts);
    return true;
}

/* What cannot be planned or compiled is reported when its case runs. */
static bool compile_cases(const struct message *ask, struct message *reply, struct error *err) {
    struct case_list list = {0};
    struct request request;
    bool ok = request_read(ask, &request, &list, err);
    struct plan *plans = arena_alloc(&list.arena, list.count + 1, sizeof *plans);
    struct source *sources = arena_alloc(&list.arena, list.count + 1, sizeof *sources);
    size_t source_count = 0;
    for (size_t k = 0; ok && k < list.count; k++)
        if ((!request.variants || config_recheck(&list.cases[k], err)) &&
            subject_source(&list.cases[k], &device->facts, &plans[k]))
            sources[source_count++] = plans[k].job.source;
    compile_ahead(&device->facts, sources, source_count);
    for (size_t k = 0; k < list.count; k++)
        plan_free(&plans[k]);
    case_list_free(&list);
    reply->kind = TELL_DONE;
    return ok;
}

/* A vendor's routine and an empty tensor have no source. */
static bool emit_source(const struct source *source, const char *path, struct error *err) {
    if (!path || !source_has_code(source))
        return true;
    struct text flat = {0};
    compile_flatten(source, &flat);
    bool ok = file_replace(path, text_string(&flat), flat.length, err);
    text_free(&flat);
    return ok;
}

/* On failure, the result says why. */
static bool plan_or_fail(const struct bench_case *c, const char *source_path, struct plan *plan,
                         struct result *result) {
    struct error err;
    result_describe_case(result, c);
    bool planned = subject_validate(c, &err) && subject_plan(c, &device->facts, plan, &err);
    /* A source that does not compile is the one most worth seeing. */
    result->write_failed = !emit_source(&plan->job.source, source_path, &err);
    if (planned && !result->write_failed)
        return true;
    result_take_error(result, &err);
    return false;
}

/* `old` is NULL for a case alone. */
static void run_case(const struct bench_case *c, const struct version *old,
                     const struct request *request, struct result *result) {
    struct verify_options options = {.launch_once = request->launch_once,
                                     .dump_folder = request->dump_folder};
    struct plan plan = {0};
    bool planned = plan_or_fail(c, request->source_path, &plan, result);
    if (planned && old)
        bench_pair(device, (struct version[]){*old, {c, &plan, result}}, &options,
                   request->threshold_percent);
    else if (planned)
        (request->timed ? bench_plan : verify_plan)(device, c, &plan, &options, result);
    else if (old)
        verify_plan(device, old->c, old->plan, &(struct verify_options){0}, old->result);
    /* Beside an old case that does not pass, the new one has yet to be timed. */
    if (request->timed && (!old || old->result->status == STATUS_PASS))
        bench_apply_floors(c, result);
    plan_free(&plan);
}

static void run_pair(const struct bench_case *cases, const struct request *request,
                     struct result *result, struct result *old) {
    struct plan plan = {0};
    result_describe_case(result, &cases[SIDE_NEW]);
    if (plan_or_fail(&cases[SIDE_OLD], NULL, &plan, old))
        run_case(&cases[SIDE_NEW], &(struct version){&cases[SIDE_OLD], &plan, old}, request,
                 result);
    plan_free(&plan);
}

/* `old` is NULL but for a pair. */
static struct message tell_result(struct result *result, const struct result *old) {
    for (char *note; (note = python_query(PYTHON_TAKE_NOTE)); free(note))
        result_add_warning(result, "%s", note);
    cJSON *object = result_to_json(result);
    if (old)
        cJSON_AddItemToObject(object, "old", result_to_json(old));
    struct message reply = tell(TELL_RESULT, json_print(object));
    cJSON_Delete(object);
    return reply;
}

/* Takes over the list. */
static void open_side(struct case_list *list, const struct request *request) {
    side.list = *list;
    *list = (struct case_list){0};
    if (plan_or_fail(&side.list.cases[0], request->source_path, &side.plan, &side.result))
        side_open(&side, device, &(struct verify_options){.dump_folder = request->dump_folder});
}

static bool serve_case(const struct message *ask, struct message *reply, struct error *err) {
    struct case_list list = {0};
    struct request request;
    side_close(&side);
    bool ok = request_read(ask, &request, &list, err);
    if (ok) {
        struct result result = {0}, old = {0};
        device->companions = request.companions;
        if (request.variants)
            sweep_run_variant(device, &list.cases[0], request.variants, &result);
        else if (request.is_pair)
            run_pair(list.cases, &request, &result, &old);
        else if (request.is_side)
            open_side(&list, &request);
        else
            run_case(&list.cases[0], NULL, &request, &result);
        *reply =
            tell_result(request.is_side ? &side.result : &result, request.is_pair ? &old : NULL);
        result_free(&result);
        result_free(&old);
    }
    case_list_free(&list);
    return ok;
}

static bool serve_step(const struct message *ask, struct message *reply, struct error *err) {
    struct side_state state;
    memcpy(&state, ask->body, sizeof state);
    if (!side_step(&side, (enum side_step)ask->number, &state, err))
        return false;
    *reply = tell_bytes(TELL_DONE, &state, sizeof state);
    return true;
}

static bool conclude_side(const struct message *ask, struct message *reply, struct error *err) {
    (void)err;
    struct side_state state;
    memcpy(&state, ask->body, sizeof state);
    side_conclude(&side, &state);
    *reply = tell_result(&side.result, NULL);
    side_close(&side);
    return true;
}

static bool list_sources(const struct message *ask, struct message *reply, struct error *err) {
    (void)ask;
    (void)err;
    char *sources = python_query(PYTHON_LIST_SOURCES);
    *reply = tell(TELL_DONE, sources ? sources : xstrdup("{}"));
    return true;
}

static bool serve_soak(const struct message *ask, struct message *reply, struct error *err) {
    (void)err;
    struct period *period = xcalloc(1, sizeof *period);
    const void *body = ask->body;
    if (ask->kind == ASK_START_SOAK)
        traffic_start(&traffic, device, *(const struct memory_share *)body, period);
    else
        traffic_run(&traffic, *(const double *)body, period);
    *reply = (struct message){TELL_PERIOD, .body = (char *)period, .bytes = sizeof *period};
    return true;
}

static handler *const handlers[] = {
    [ASK_COUNT] = count_gpus,      [ASK_DESCRIBE] = describe_gpu, [ASK_OPEN] = open_device,
    [ASK_COMPILE] = compile_cases, [ASK_CASE] = serve_case,       [ASK_START_SOAK] = serve_soak,
    [ASK_SOAK] = serve_soak,       [ASK_STEP] = serve_step,       [ASK_CONCLUDE] = conclude_side,
    [ASK_SOURCES] = list_sources,
};

/* The socket hangs up only when the parent is gone. The process group holds the compilers too. */
static void *die_with_parent(void *socket) {
    struct pollfd watched = {.fd = *(int *)socket};
    while (poll(&watched, 1, -1) < 0)
        continue;
    kill(-getpid(), SIGKILL);
    _exit(EXIT_FAILURE);
}

static void tell_place(const char *place) {
    struct message message = tell(TELL_PLACE, (char *)place);
    channel_send(served_socket, &message, INFINITY);
}

/* Any other thread would wait in vain for the interpreter's lock. */
static void tell_crash(const char *place) {
    tell_place(place);
    char *line = gettid() == getpid() ? python_query(PYTHON_LOCATE) : NULL;
    if (line)
        tell_place(line);
    free(line);
}

static void prepare_process(int socket) {
    served_socket = socket;
    crash_watch(tell_crash);
    pthread_t watchdog;
    if (pthread_create(&watchdog, NULL, die_with_parent, &served_socket) == 0)
        pthread_detach(watchdog);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_NAME, "gpuelem-worker");
    /* To the terminal this group is a background job, which its kernels' printf must not stop. */
    signal(SIGTTOU, SIG_IGN);
}

int worker_main(int socket) {
    prepare_process(socket);
    struct message ask;
    while (channel_receive(socket, &ask, INFINITY) == CHANNEL_OK) {
        struct message reply = {0};
        struct error err;
        if (!handlers[ask.kind](&ask, &reply, &err)) {
            reply = tell(TELL_ERROR, xstrdup(err.message));
            reply.number = (int)err.kind;
        }
        fflush(stdout);
        channel_send(socket, &reply, INFINITY);
        free(ask.body);
        free(reply.body);
    }
    side_close(&side);
    traffic_stop(&traffic);
    if (device)
        device->ops->close(device);
    return EXIT_SUCCESS;
}
