/* server/http/body.h: a job's output, sent from the chunks in which it came. It may be shared by
 * the cache and any number of answers, all on the HTTP thread. */
#pragma once
#include "render/manager/manager.h"

struct body {
    unsigned references;
    uint64_t size;
    size_t count;
    struct chunk *chunks;
};

/* Takes the whole output of a job that has ended, or its error. The caller owns one reference. */
MUST_USE enum status body_from_job(struct job *job, struct body **out, struct error *err);

/* Releasing NULL does nothing. */
void body_release(struct body *body);

/* The response holds a reference. NULL if memory ran out. */
struct MHD_Response *body_response(struct body *body);
