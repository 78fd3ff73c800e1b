/* server/runs/work.h: a kind of run that is more than one picture, such as a comparison.
 *
 * A kind is plain code that may wait, on a thread of the run's own. It knows nothing of who
 * watches: it reads parameters, renders parts (part.h) and writes an output. Only that thread calls
 * these functions, but for work_check(). Those that wait fail as work_check() does. */
#pragma once
#include "server/runs/folder.h"
#include "server/runs/runs.h"

struct work;

struct run_kind {
    const char *name;   /* in records; shorter than RUN_KIND_SIZE */
    const char *advice; /* what to change when it passes the time limit */
    size_t state_size;  /* the state starts as zeroes */

    /* Refuses whatever can be refused before any work. It changes nothing outside the state, since
     * it is also called alone, to check a job. The parameters outlive the state. */
    enum status (*read)(struct work *work, void *state, const json_t *parameters,
                        struct error *err);
    /* Calls work_begin_output(), and writes. */
    enum status (*perform)(struct work *work, void *state, struct error *err);
    /* Frees what the state holds, whatever the other two returned. */
    void (*clear)(void *state);
};

struct work {
    const struct service *service;
    const struct limits *limits; /* or NULL */
    bool stored;                 /* its output goes to a file, and it may be resumed: storage.h */

    /* The rest is the service's own. */
    struct run *run;
    const struct run_kind *kind;
    json_t *parameters;
    struct client client;
    struct reservation thread_memory, memory;
    _Atomic double deadline_ms;
    bool recorded, read_only;
    struct run_folder folder;
    double checkpoint_ms; /* when the next is due */
};

/* Starts the work, whose faults reach the watcher, those of its parameters included. It takes a
 * reference to the parameters, an object that nobody may change. */
MUST_USE enum status work_submit(struct runs *runs, const struct run_kind *kind, json_t *parameters,
                                 struct watcher *watcher, struct error *err);

/* The same for a stored run, which goes on from what the folder holds. Its output is the folder's
 * FOLDER_OUTPUT, and the caller removes the folder. STATUS_CONFLICT: another process has it open.
 */
MUST_USE enum status work_submit_stored(struct runs *runs, const struct run_kind *kind,
                                        json_t *parameters, const char *folder,
                                        struct watcher *watcher, struct error *err);

/* For read(). Gives the run a record, with the request's id and label. Without one, it cannot be
 * found or cancelled by id. */
MUST_USE enum status work_describe(struct work *work, const struct request *request,
                                   const struct plan *plan, struct error *err);

/* The same for a kind whose parts leave the records. The whole has one too only if it is a job,
 * or the parameters give it an `id`. */
MUST_USE enum status work_describe_group(struct work *work, const struct request *request,
                                         struct error *err);

/* Fails once the run is cancelled or past its time limit. Long loops ask every few milliseconds. */
MUST_USE enum status work_check(struct work *work, struct error *err);

/* Waits until a part may have more to give, or for `ms` at most. */
MUST_USE enum status work_wait(struct work *work, double ms, struct error *err);

/* Sets how much of the memory budget the work's own buffers hold, until it ends. */
MUST_USE enum status work_reserve(struct work *work, size_t bytes, const char *what,
                                  struct error *err);

/* `done` is the fraction that is behind it. The parts under way are the next fraction, `parts`, and
 * fill it by their own progress. At first they are 0 and 1. */
void work_progress(struct work *work, double done, double parts);

/* A short fact about the output, which HTTP sends as the header Fractile-<name>. A stream's facts
 * must come before its first bytes. */
__attribute__((format(printf, 3, 4))) void work_add_fact(struct work *work, const char *name,
                                                         const char *format, ...);

/* The media type is static. A stream goes to its reader as it is written; if the work then fails,
 * the stream is cut. Any other output is held in memory until the work is done. */
void work_begin_output(struct work *work, const char *media_type, bool stream);

/* STATUS_TOO_LARGE: the run is a job, and a result of this size would not be kept. */
MUST_USE enum status work_check_size(const struct work *work, uint64_t bytes, struct error *err);

/* A stream waits for its reader, and that time does not count against the limit. */
MUST_USE enum status work_write(struct work *work, const void *data, size_t size,
                                struct error *err);

/* Writes text from malloc(), and frees it. NULL means that memory ran out. */
MUST_USE enum status work_write_text(struct work *work, char *text, struct error *err);

/* The whole output is this value, whose reference it takes. NULL means that memory ran out. */
MUST_USE enum status work_answer_json(struct work *work, json_t *value, struct error *err);

/* The run's record as it will be if it is done now: a new reference, or NULL if memory ran out. */
json_t *work_record_json(struct work *work);
