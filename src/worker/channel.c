#include "worker/channel.h"

#include "base/clock.h"
#include "base/memory.h"
#include "worker/interrupt.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>

/* A kernel on the CPU can corrupt its worker, so a length is not taken on trust. */
enum { MAX_BODY_BYTES = 1 << 30, LONGEST_POLL_MS = 60000 };

struct header {
    int32_t kind, number;
    uint32_t bytes;
};

static enum channel_status await(int socket, short events, double deadline) {
    struct pollfd watched[] = {{.fd = socket, .events = events},
                               {.fd = interrupt_descriptor(), .events = POLLIN}};
    if (interrupt_seen())
        return CHANNEL_INTERRUPTED;
    double left_ms = ceil((deadline - clock_seconds()) * 1e3);
    if (left_ms <= 0)
        return CHANNEL_LATE;
    poll(watched, COUNT_OF(watched), (int)fmin(left_ms, LONGEST_POLL_MS));
    return CHANNEL_OK;
}

/* What is ready is taken before the deadline or a signal is looked at: no result is thrown away. */
static enum channel_status transfer(int socket, short direction, char *bytes, size_t count,
                                    double deadline) {
    enum channel_status status = CHANNEL_OK;
    while (count > 0 && status == CHANNEL_OK) {
        ssize_t moved = direction == POLLIN
                            ? recv(socket, bytes, count, MSG_DONTWAIT)
                            : send(socket, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            bytes += moved;
            count -= (size_t)moved;
        } else if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
            status = await(socket, direction, deadline);
        } else {
            status = CHANNEL_CLOSED;
        }
    }
    return status;
}

enum channel_status channel_send(int socket, const struct message *message, double deadline) {
    struct header header = {(int32_t)message->kind, message->number, (uint32_t)message->bytes};
    enum channel_status status =
        transfer(socket, POLLOUT, (char *)&header, sizeof header, deadline);
    return status == CHANNEL_OK ? transfer(socket, POLLOUT, message->body, header.bytes, deadline)
                                : status;
}

enum channel_status channel_receive(int socket, struct message *message, double deadline) {
    struct header header;
    enum channel_status status = transfer(socket, POLLIN, (char *)&header, sizeof header, deadline);
    if (status != CHANNEL_OK)
        return status;
    if (header.kind < 0 || header.kind > TELL_ERROR || header.bytes > MAX_BODY_BYTES)
        return CHANNEL_CLOSED;

    char *body = xcalloc(header.bytes + 1, 1);
    status = transfer(socket, POLLIN, body, header.bytes, deadline);
    if (status == CHANNEL_OK)
        *message =
            (struct message){(enum message_kind)header.kind, header.number, body, header.bytes};
    else
        free(body);
    return status;
}
