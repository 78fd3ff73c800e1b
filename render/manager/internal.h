/* render/manager/internal.h: what the manager's own files share.
 *
 * A job's crop goes through in bands of whole rows. A band is cut into pieces as workers ask for
 * them, each the size that suits the engine asking. Once its pieces are done a band is encoded, in
 * strips, and bands retire in order into the job's output. One lock guards all of it. A worker
 * takes one slice of work under the lock, does it outside, and comes back; so every choice is made
 * anew within a few milliseconds. Functions here are called with the lock held unless they say
 * otherwise. */
#pragma once
#include <pthread.h>
#include <sys/queue.h>

#include <xxhash.h>

#include "render/manager/manager.h"
#include "render/util.h"

enum { POOL = 0 }; /* its index among the engines */

/* The rows of a band that are deflated together. Their number depends on the picture alone. */
struct band_strip {
    struct band *band;
    bool encoding; /* a worker is at it */
    bool compressed;
    struct strip strip;
};

struct band {
    TAILQ_ENTRY(band) link;
    uint32_t y, height; /* pixels of the uncropped picture */
    struct chunk raw;
    uint64_t pixels_left;
    unsigned strip_count, strips_left; /* none if the rows are the output */
    struct band_strip strips[];
};

struct piece {
    TAILQ_ENTRY(piece) link;
    struct band *band;
    struct rect rect;
    struct task *task; /* NULL until started */
    size_t engine;     /* the task's */
    struct task_totals totals;
};

struct queued_chunk {
    STAILQ_ENTRY(queued_chunk) link;
    struct chunk chunk;
};

enum phase {
    PHASE_BUILD, /* until the devices that it names have their programs */
    PHASE_SETUP, /* the method's preparation, the probe and the choice of engine */
    PHASE_RENDER,
    PHASE_ENDED,
};

enum sharing {
    SHARING_FORCED, /* one engine, whose failure is the job's */
    SHARING_AUTO,   /* one engine, or the pool if that fails */
    SHARING_ALL,
};

struct job {
    TAILQ_ENTRY(job) link;
    struct manager *manager;
    struct job_params params; /* without its strings */
    struct job_report report;
    pthread_cond_t changed;
    unsigned references; /* the submitter's, and the manager's until it is reaped */

    enum phase phase;
    enum sharing sharing;
    double share[MAX_ENGINES]; /* of the work that each engine should do; 0 keeps it away */
    unsigned threads;          /* of the pool that may work on it at once */
    struct workload workload;
    double predicted_ms;
    size_t awaited;    /* a faster device that was still building its program, or POOL */
    double awaited_ms; /* predicted for the whole job there */
    bool moved;        /* from one engine to another, so its time says little of either */
    bool contended;

    unsigned workers, pool_workers, rendering_workers; /* at it now */
    double wake_ms;                                    /* leave it alone until then */

    TAILQ_HEAD(, band) bands;   /* open ones, in order */
    TAILQ_HEAD(, piece) pieces; /* that no worker holds */
    STAILQ_HEAD(, queued_chunk) chunks;
    size_t row_bytes; /* of raw output, for a row of pixels */
    uint32_t band_rows, strip_rows, rows_opened;
    size_t held_bytes; /* in open bands, and in a stream's unread chunks */
    uint64_t pixels_unstarted, pixels_done;
    bool retiring;
    XXH3_state_t *checksum;
    void *encoder_state;

    double prepared; /* from 0 to 1 */
    double submitted_ms, started_ms, served_ms, probe_ms;
    double service_ms;                   /* summed over workers */
    double rendering_since_ms, busy_ms;  /* wall time with some worker on a piece */
    double piece_ms;                     /* the same, summed over workers */
    double stalled_since_ms, stalled_ms; /* a stream, waiting for its reader */
};
TAILQ_HEAD(job_list, job);

/* An engine, and the workers that drive it. */
struct station {
    struct manager *manager;
    struct engine *engine;
    pthread_t *threads;
    unsigned thread_count;
    pthread_cond_t wake;
    unsigned turn;
    unsigned tasks[2]; /* started and unfinished, of ordinary and of urgent jobs */
    unsigned failures; /* in a row */
    double retry_ms;   /* it is set aside until then */
};

struct manager {
    pthread_mutex_t lock;
    struct station stations[MAX_ENGINES];
    size_t count;
    enum isa isa;
    struct model *model;
    struct error opencl_absence;
    double thread_start_ms;
    bool stopping;

    struct job_list jobs;  /* unfinished, oldest first */
    struct job_list ended; /* waiting to be reaped */
    unsigned job_count, queue_limit;
    unsigned workers; /* at work now */

    struct job *exclusive;  /* it has the engines to itself */
    bool paused;            /* manager_run_alone() has them */
    double shared_until_ms; /* the others' turn, before the next exclusive job */
};

enum work_kind { WORK_NONE, WORK_BUILD, WORK_SETUP, WORK_PIECE, WORK_ENCODE, WORK_RETIRE };

/* manager.c */
void monotonic_cond_init(pthread_cond_t *cond);

/* job.c */
enum output job_output(const struct job *job);
/* Does nothing if it has ended. err is NULL for a job that is done. */
void job_end(struct job *job, const struct error *err);
void job_notify(struct job *job);
/* Frees what an ended job's work left, once no worker has it. Drops the lock meanwhile. */
void job_reap(struct job *job);

/* schedule.c */
enum work_kind work_available(const struct job *job, size_t engine);
/* The job that a worker of this engine should serve, or NULL and when to look again. */
struct job *schedule_next(struct manager *manager, size_t engine, double *wake_ms);
/* Wakes a worker of each engine that the job has work for. */
void schedule_wake(struct job *job);
void schedule_wake_all(struct manager *manager);
/* Ends a turn of having the engines alone. */
void schedule_share_again(struct manager *manager);

/* choice.c. The first is called before the job is shared; the run_ functions drop the lock. */
MUST_USE enum status choice_begin(struct job *job, const char *engine, struct error *err);
MUST_USE enum status run_build(struct job *job, struct error *err);
MUST_USE enum status run_setup(struct job *job, struct error *err);
/* Moves the job to the awaited device, if its program is now built and enough work is left. May
 * drop the lock meanwhile. */
void choice_hand_over(struct job *job);
/* Sets a device aside. Returns whether the job can go on without it. */
bool choice_fail_over(struct job *job, size_t engine, const struct error *err);
/* Tells the model what a finished job cost. */
void choice_learn(struct job *job);

/* bands.c */
void bands_begin(struct job *job);
bool bands_can_open(const struct job *job);
/* The first piece that waits and that the engine may take, or NULL. */
struct piece *bands_waiting_piece(const struct job *job, size_t engine, bool may_start);
/* Takes that piece, or one of a new band, cut to size. NULL if memory ran out. */
struct piece *bands_take_piece(struct job *job, size_t engine, bool may_start);
struct band_strip *bands_unencoded(const struct job *job);
bool bands_can_retire(const struct job *job);
void band_free(const struct job *job, struct band *band);

/* output.c. Both drop the lock. */
MUST_USE enum status run_encode(struct job *job, struct error *err);
MUST_USE enum status run_retire(struct job *job, struct error *err);

/* worker.c */
enum { POOL_SLICE_US = 2000, DEVICE_SLICE_US = 8000, POLL_MS = 1 };
bool station_may_start(const struct job *job, size_t engine);
void *worker_main(void *argument); /* a struct station */

static inline uint64_t rect_pixels(struct rect rect)
{
    return (uint64_t)rect.width * rect.height;
}
