/* server/http/connections/acknowledged.h: how much of what we sent a peer has taken. */
#pragma once
#include <stdint.h>

/* In bytes, since the TCP socket was opened. */
uint64_t socket_acknowledged(int fd);
