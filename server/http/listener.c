#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>

#include "server/http/state.h"

static bool listen_at(const struct addrinfo *address, int *fd)
{
    int on = 1;
    *fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return *fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           bind(*fd, address->ai_addr, address->ai_addrlen) == 0 && listen(*fd, SOMAXCONN) == 0;
}

static void name_url(struct daemon *daemon)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[56] = "", port[8] = "";
    getsockname(daemon->listener.fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(daemon->url, sizeof daemon->url,
             address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

enum status listener_open(struct daemon *daemon, struct error *err)
{
    const struct options *options = daemon->options;
    struct addrinfo *address;
    TRY(options_resolve(options, &address, err));
    enum status status = STATUS_OK;
    if (listen_at(address, &daemon->listener.fd))
        name_url(daemon);
    else
        status = fail(err, STATUS_FAILED, "port", "cannot listen on %s port %u: %s", options->bind,
                      options->port, strerror(errno));
    freeaddrinfo(address);
    return status;
}
