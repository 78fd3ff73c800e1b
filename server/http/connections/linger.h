/* server/http/connections/linger.h: closing a socket that may have input unread. That would reset
 * it, and the peer would lose our refusal, so we read on for a while. */
#pragma once
#include <uv.h>

enum { MAX_LINGERING = 128 };

/* Takes fd. The socket is closed at once if too many linger. */
void linger_close(uv_loop_t *loop, int fd);

/* Closes those that still linger. */
void linger_stop(void);
