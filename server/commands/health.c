#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "server/commands/commands.h"
#include "server/options.h"

static bool answers_ok(int fd, const struct addrinfo *address)
{
    static const char request[] = "GET /healthz HTTP/1.0\r\n\r\n";
    struct timeval patience = {.tv_sec = 5};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    char answer[256] = "";
    return connect(fd, address->ai_addr, address->ai_addrlen) == 0 &&
           write(fd, request, strlen(request)) > 0 &&
           recv(fd, answer, sizeof answer - 1, MSG_WAITALL) > 0 &&
           strncmp(answer + strlen("HTTP/1.1"), " 200 ", 5) == 0;
}

static enum status check_health(int argc, char **argv, struct error *err)
{
    struct options options;
    struct addrinfo *address;
    TRY(options_parse(&options, argc, argv, err));
    TRY(options_resolve(&options, &address, err));

    /* To connect to the wildcard address is to connect to loopback. */
    errno = 0;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    enum status status = STATUS_OK;
    if (!answers_ok(fd, address))
        status = fail(err, STATUS_FAILED, NULL, "no healthy server on %s port %u: %s", options.bind,
                      options.port, errno ? strerror(errno) : "/healthz did not answer 200");
    close(fd);
    freeaddrinfo(address);
    return status;
}

const struct command health_command = {
    .name = "health",
    .arguments = "[--bind ADDRESS] [--port N]",
    .summary = "Succeed if the server with these options answers /healthz.",
    .run = check_health,
};
