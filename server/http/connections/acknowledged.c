#include "server/http/connections/acknowledged.h"

/* glibc's tcp_info lacks the count, and its header, which libuv includes, clashes with this one. */
#include <linux/tcp.h>
#include <netinet/in.h>

uint64_t socket_acknowledged(int fd)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_bytes_acked;
}
