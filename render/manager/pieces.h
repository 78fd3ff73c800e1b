/* render/manager/pieces.h: the parts of a job's open bands that are not yet rendered. A band is cut
 * into pieces as workers ask for them, each of the size that suits the engine asking. */
#pragma once
#include "render/manager/bands.h"

struct piece {
    TAILQ_ENTRY(piece) link;
    struct band *band;
    struct rect rect;
    struct engine *engine;        /* NULL until it is taken */
    struct task *task;            /* that engine's, or NULL */
    const struct engine_ops *ops; /* of the task */
    struct task_totals totals;
    struct planes planes; /* its part of the kept samples */
};

struct pieces {
    TAILQ_HEAD(, piece) waiting; /* no worker holds them */
    uint64_t pixels_unstarted, pixels_done;
};

void pieces_init(struct pieces *pieces, const struct bands *bands);
/* Without the lock, once no worker has the job. Ends the tasks that are under way. */
void pieces_destroy(struct pieces *pieces);

/* Adds a new band, as one piece. */
MUST_USE enum status pieces_add(struct pieces *pieces, struct band *band, struct error *err);

/* The first piece that the engine has begun or, if may_start, that none has. NULL if none waits. */
struct piece *pieces_waiting(const struct pieces *pieces, const struct engine *engine,
                             bool may_start);

/* Gives a waiting piece to a worker. A new one is first cut down to about so many pixels. */
MUST_USE enum status pieces_take(struct pieces *pieces, struct piece *piece, struct engine *engine,
                                 uint64_t pixels, struct error *err);

/* With or without the lock, since it never waits. `whole` is as below. */
MUST_USE enum status piece_start(struct piece *piece, const struct task_params *whole,
                                 const struct bands *bands, struct error *err);

/* Without the lock. Starts the piece's task if need be, and works on it for about budget_us. The
 * piece keeps its task only for STATUS_AGAIN. `whole` has the plan, and the crop's `keep` or
 * `kept`. */
MUST_USE enum status piece_advance(struct piece *piece, const struct task_params *whole,
                                   const struct bands *bands, uint32_t budget_us,
                                   struct error *err);
/* Without the lock. Ends the piece's task, if it has one. */
void piece_drop_task(struct piece *piece);

/* A taken piece comes back by one of these. Without a task it is new again. */
void pieces_put_back(struct pieces *pieces, struct piece *piece);
void pieces_finish(struct pieces *pieces, struct piece *piece);
