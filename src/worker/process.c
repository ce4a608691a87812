#include "worker/process.h"

#include "base/clock.h"
#include "subject/python.h"
#include "worker/interrupt.h"
#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHARED_SIGNAL_MS = 200,
    STOP_SECONDS = 60,
    FIRST_CALL_EXTRA_SECONDS = 20, /* For a compiler that the worker does not recognise. */
    COMPILING_SECONDS = 900,       /* A torch extension takes minutes to build. */
};

/* In a process group of its own, which Ctrl-C misses and one signal ends. Its stdout is our
 * stderr, so that what a user's kernel prints stays out of the report. */
static int spawn(char *python_script, int socket, pid_t *pid) {
    char socket_text[16];
    snprintf(socket_text, sizeof socket_text, "%d", socket);
    char *plain[] = {"gpuelem", WORKER_ARGUMENT, socket_text, NULL};
    char *hosted[] = {(char *)python_interpreter(), "-u", python_script, socket_text, NULL};

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, socket); /* Clears close-on-exec. */
    int cause = python_script
                    ? posix_spawnp(pid, hosted[0], &actions, &attributes, hosted, environ)
                    : posix_spawn(pid, "/proc/self/exe", &actions, &attributes, plain, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static bool start(struct process *process, struct error *err) {
    char *python_script = NULL;
    if (process->in_python && !(python_script = python_worker_script(err)))
        return false;
    int ends[2];
    int cause = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!cause) {
        pid_t pid;
        cause = spawn(python_script, ends[1], &pid);
        close(ends[1]);
        if (cause)
            close(ends[0]);
        else
            *process = (struct process){pid, ends[0], process->in_python};
    }
    free(python_script);
    return !cause || error_set(err, ERROR_SYSTEM, "cannot start a worker: %s", strerror(cause));
}

int process_kill(struct process *process) {
    int status = 0;
    if (process->pid) {
        kill(-process->pid, SIGKILL);
        while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
            continue;
        close(process->socket);
    }
    process->pid = 0;
    return status;
}

void process_stop(struct process *process) {
    struct message last;
    if (process->pid && shutdown(process->socket, SHUT_WR) == 0 &&
        channel_receive(process->socket, &last, clock_seconds() + STOP_SECONDS) == CHANNEL_OK)
        free(last.body);
    process_kill(process);
}

static const char *usual_cause(int signal_number) {
    switch (signal_number) {
    case SIGSEGV:
        return "an illegal memory access";
    case SIGBUS:
        return "a misaligned access";
    case SIGFPE:
        return "an integer division by zero";
    case SIGABRT:
        return "a failed assertion";
    case SIGKILL:
        return "another process, or a want of memory,";
    default:
        return "a signal";
    }
}

/* What a worker says before its answer, or in place of it. */
struct last_words {
    enum phase phase;
    char place[1024]; /* ", at ops.cu:12" */
};

static void describe_death(int status, const char *place, struct error *err) {
    if (WIFSIGNALED(status))
        error_store(err, ERROR_CRASH, "%s killed the worker (signal %d)%s",
                    usual_cause(WTERMSIG(status)), WTERMSIG(status), place);
    else
        error_store(err, ERROR_CRASH, "the worker exited with status %d", WEXITSTATUS(status));
}

static enum answer give_up(struct process *process, enum channel_status status,
                           double timeout_seconds, const char *place, struct error *err) {
    int wait_status = process_kill(process);
    /* A scheduler signals every process of a job, and may reach the worker first. */
    struct pollfd interrupt = {.fd = interrupt_descriptor(), .events = POLLIN};
    if (WIFSIGNALED(wait_status) &&
        (WTERMSIG(wait_status) == SIGTERM || WTERMSIG(wait_status) == SIGINT))
        poll(&interrupt, 1, SHARED_SIGNAL_MS);

    if (interrupt_seen()) {
        error_store(err, ERROR_SYSTEM, "interrupted");
        return ANSWER_INTERRUPTED;
    }
    if (status == CHANNEL_LATE) {
        error_store(err, ERROR_SYSTEM, "not finished after %g s", timeout_seconds);
        return ANSWER_LATE;
    }
    describe_death(wait_status, place, err);
    return ANSWER_DIED;
}

/* Each phase has a limit of its own. */
static enum channel_status await_reply(int socket, double timeout_seconds, struct message *reply,
                                       struct last_words *words) {
    enum phase *phase = &words->phase;
    double seconds_left[PHASE_COUNT] = {
        [PHASE_RUNNING] = timeout_seconds,
        [PHASE_FIRST_CALL] = timeout_seconds + FIRST_CALL_EXTRA_SECONDS,
        [PHASE_COMPILING] = COMPILING_SECONDS,
    };
    for (;;) {
        double since = clock_seconds();
        enum channel_status status = channel_receive(socket, reply, since + seconds_left[*phase]);
        if (status != CHANNEL_OK || (reply->kind != TELL_PHASE && reply->kind != TELL_PLACE))
            return status;
        size_t length = strlen(words->place);
        if (reply->kind == TELL_PLACE)
            snprintf(words->place + length, sizeof words->place - length, ", %s", reply->body);
        free(reply->body);
        if (reply->number < 0 || reply->number >= PHASE_COUNT)
            return CHANNEL_CLOSED;
        seconds_left[*phase] -= clock_seconds() - since;
        *phase = reply->kind == TELL_PHASE ? (enum phase)reply->number : *phase;
    }
}

enum answer process_ask(struct process *process, const struct message *ask, double timeout_seconds,
                        struct message *reply, struct error *err) {
    if (interrupt_seen())
        return give_up(process, CHANNEL_INTERRUPTED, timeout_seconds, "", err);
    if (!process->pid && !start(process, err))
        return ANSWER_ERROR;

    struct last_words words = {.phase = PHASE_RUNNING};
    enum channel_status status =
        channel_send(process->socket, ask, clock_seconds() + timeout_seconds);
    if (status == CHANNEL_OK)
        status = await_reply(process->socket, timeout_seconds, reply, &words);
    if (status == CHANNEL_LATE && words.phase == PHASE_COMPILING) {
        process_kill(process);
        error_store(err, ERROR_SYSTEM, "still importing, compiling or autotuning after %d s",
                    COMPILING_SECONDS);
        return ANSWER_ERROR;
    }
    if (status != CHANNEL_OK)
        return give_up(process, status, timeout_seconds, words.place, err);
    if (reply->kind != TELL_ERROR)
        return ANSWER_GIVEN;
    error_store(err, (enum error_kind)reply->number, "%s", reply->body);
    free(reply->body);
    return ANSWER_ERROR;
}
