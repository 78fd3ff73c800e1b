/* render/manager/job_params.h: what a job is asked to do. */
#pragma once
#include "render/encoder/encoder.h"
#include "render/plan.h"

/* Each goes before the next. */
enum priority {
    PRIORITY_MEMBER, /* holds the token, or needs none */
    PRIORITY_GUEST,
    PRIORITY_BACKGROUND, /* nobody waits for it */
};

/* Whether a job keeps its samples, and takes kept ones in place of iterating. */
enum reuse {
    REUSE_NEVER,
    /* For a tile: only those kept with other colours. The same tile again is for the tile cache,
     * which an operator may have turned off. */
    REUSE_RECOLOURED,
    REUSE_ALWAYS,
    REUSE_COUNT,
};

/* Nothing is borrowed past job_submit(), but `context`. */
struct job_params {
    struct plan *plan;
    const char *engine;            /* as in a request; NULL: auto */
    unsigned threads;              /* of the pool; 0: all */
    const struct encoder *encoder; /* NULL: the first of the table */
    enum compression compression;
    uint32_t quality; /* 0: the default */
    /* For an encoder that saves the request, or NULL. It is called on a manager's thread, with the
     * plan that is rendered. The job frees the text, which is NULL if memory ran out. */
    char *(*saved_text)(const struct plan *plan);
    enum reuse reuse;

    bool resumable;          /* its bands take about a second each; see job_checkpoint() */
    struct chunk checkpoint; /* the job gives only the output that follows it; or empty */

    enum priority priority;
    uint64_t client; /* of a guest, such as a hash of its address: clients get equal time */

    bool stream;          /* render only a little ahead of job_read(), so memory stays bounded */
    bool urgent;          /* a tile: it overtakes other work of its priority */
    bool one_of_many;     /* others follow it at once, so its last pieces need not be small */
    bool exclusive;       /* a benchmark: once it starts, nothing else runs until it ends */
    double time_limit_ms; /* from submission, less what a stream waits for its reader; 0: none */

    /* Called when the job ends and, for a stream, when its first pixels are begun and whenever a
     * chunk is ready. It comes with the manager locked, so it only signals: no manager or job
     * function. It is never called once job_release() has returned. May be NULL. */
    void (*notify)(void *context);
    void *context;
};
