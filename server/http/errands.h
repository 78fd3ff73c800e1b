/* server/http/errands.h: handlers that wait, run on a few threads of their own while their
 * connections are suspended. These functions are for the HTTP thread. Those that an exchange calls
 * at its end accept a NULL errand. */
#pragma once
#include "server/http/exchange.h"

struct errands;
struct errand;

/* NULL if the threads could not be started. */
struct errands *errands_create(void);

/* Waits for every errand, so abandon them first. */
void errands_destroy(struct errands *errands);

/* Queues the exchange's handler, and returns STATUS_WAIT. STATUS_BUSY: its lane is full. */
route_handler errand_start;

/* Whether there is an answer to send: the handler has returned, or has begun a stream. */
bool errand_answered(struct errand *errand);

/* Whether another thread may still use the exchange. */
bool errand_running(const struct errand *errand);

/* Lets an errand that waits for its turn or its reader see that the exchange is abandoned. */
void errand_interrupt(struct errand *errand);

/* From a copy, since the connection may close first. */
const char *errand_header(const struct errand *errand, const char *name);

void errand_free(struct errand *errand);
