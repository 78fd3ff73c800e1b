/* render/manager/model.h: what this host's engines cost, learned from the jobs that they ran.
 * Every function may be called from any thread. */
#pragma once
#include "render/engine.h"
#include "render/manager/workload.h"

enum { MAX_ENGINES = 17 };

struct model;

/* An engine that could start the job now. */
struct candidate {
    size_t engine;
    unsigned threads; /* that the job may use, for the pool */
    double queue_ms;  /* predicted work that it must finish first */
};

struct choice {
    size_t engine;
    double predicted_ms; /* without the queue */
    char reason[256];
};

/* As the pool and PoCL do, so that each waits for the other's work. */
bool engines_share_cores(const struct engine *a, const struct engine *b);

/* Engine 0 is the pool. The engines outlive the model. NULL if memory ran out. */
struct model *model_create(struct engine *const *engines, size_t count);
void model_destroy(struct model *model);

/* Milliseconds, without the queue. */
double model_predict(struct model *model, const struct workload *workload,
                     const struct candidate *candidate);

/* The first candidate is the pool. Picks the engine that would finish first or, now and then and
 * at a bounded cost, one that might and has not been measured lately. */
void model_choose(struct model *model, const struct workload *workload,
                  const struct candidate *candidates, size_t count, struct choice *out);

void model_observe(struct model *model, const struct observation *observation);

/* A device copied this much between the host's memory and its own. */
void model_observe_transfer(struct model *model, size_t engine, double bytes, double ms);

/* What to store the model under: the same for the same engines, drivers and number of threads. */
uint64_t model_key(const struct model *model);

/* What has been learned, as bytes that the caller frees. NULL if memory ran out. */
void *model_export(struct model *model, size_t *size);

/* False, with nothing changed, if the bytes are damaged, or come from a model with another key. */
bool model_import(struct model *model, const void *data, size_t size);
