#include "server/http/connections/linger.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum { LINGER_MS = 5000 };

struct lingering {
    int fd;
    uv_poll_t input;
    uv_timer_t timeout;
    LIST_ENTRY(lingering) link;
};

static LIST_HEAD(, lingering) sockets;
static unsigned socket_count;

static void release(uv_handle_t *timeout)
{
    free(timeout->data);
}

static void close_timeout(uv_handle_t *input)
{
    uv_close((uv_handle_t *)&((struct lingering *)input->data)->timeout, release);
}

static void finish(struct lingering *socket)
{
    uv_timer_stop(&socket->timeout);
    uv_close((uv_handle_t *)&socket->input, close_timeout);
    close(socket->fd);
    LIST_REMOVE(socket, link);
    socket_count--;
}

static void give_up(uv_timer_t *timeout)
{
    finish(timeout->data);
}

static void discard_input(uv_poll_t *input, int status, int events)
{
    (void)events;
    static char unwanted[1 << 16];
    struct lingering *socket = input->data;
    ssize_t size = recv(socket->fd, unwanted, sizeof unwanted, MSG_DONTWAIT);
    if (status < 0 || size == 0 || (size < 0 && errno != EAGAIN))
        finish(socket);
}

void linger_close(uv_loop_t *loop, int fd)
{
    struct lingering *socket = socket_count < MAX_LINGERING ? malloc(sizeof *socket) : NULL;
    if (!socket || uv_poll_init_socket(loop, &socket->input, fd)) {
        free(socket);
        close(fd);
        return;
    }
    shutdown(fd, SHUT_WR);
    uv_timer_init(loop, &socket->timeout);
    socket->fd = fd;
    socket->input.data = socket->timeout.data = socket;
    uv_poll_start(&socket->input, UV_READABLE, discard_input);
    uv_timer_start(&socket->timeout, give_up, LINGER_MS, 0);
    LIST_INSERT_HEAD(&sockets, socket, link);
    socket_count++;
}

void linger_stop(void)
{
    while (!LIST_EMPTY(&sockets))
        finish(LIST_FIRST(&sockets));
}
