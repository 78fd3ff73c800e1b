#include "server/history/history.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/util.h"
#include "server/history/claims.h"
#include "server/history/store.h"

enum {
    BATCH_MS = 250,  /* so a crash loses well under a second */
    RETRY_MS = 1000, /* after a failure */
    BATCH_RUNS = 1024,
    WAITING_RUNS = 16384,
    WAITING_BYTES = 32 << 20,
};

/* A connection that opens when first used. */
struct reader {
    pthread_mutex_t lock;
    sqlite3 *db;
};

struct history {
    struct history_options options;
    char *path, *host;

    pthread_t writer;
    sqlite3 *db;          /* the writer's; NULL until the file could be opened */
    atomic_bool readable; /* the file has its tables */
    atomic_int claims;    /* -1 until then */
    bool failing;

    struct reader lookups, lists; /* apart, so that an HTTP thread never waits behind a list */

    pthread_mutex_t lock; /* of what follows */
    pthread_cond_t wake;
    bool closing;
    struct run_record *waiting[WAITING_RUNS]; /* oldest first; only the writer removes any */
    size_t waiting_bytes;
    struct history_counts counts;
};

static void note_outcome(struct history *history, enum status status, const struct error *err)
{
    bool failing = status != STATUS_OK;
    if (failing != history->failing && history->options.warn)
        history->options.warn(failing ? err->detail : "the history is being written again");
    history->failing = failing;
}

static enum status open_file(struct history *history, struct error *err)
{
    TRY(database_open(history->path, &history->db, err));
    history->claims = claims_open(history->path);
    if (history->claims < 0 && history->options.warn)
        history->options.warn("cannot make a lock file beside the history, so another server on "
                              "this folder may accept an id that is in use here");
    history->readable = true;
    return load_model(history->db, history->host, history->options.model, err);
}

/* The records stay among the waiting meanwhile, so that readers still find them. */
static enum status commit(struct history *history, size_t count, struct error *err)
{
    if (!history->db)
        TRY(open_file(history, err));
    TRY(sql_exec(history->db, "BEGIN IMMEDIATE", err));
    TRY(store_runs(history->db, history->waiting, count, err));
    TRY(store_trim(history->db, history->options.max_bytes, err));
    TRY(store_model(history->db, history->host, history->options.model, err));
    return sql_exec(history->db, "COMMIT", err);
}

static void drop_waiting(struct history *history, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        history->waiting_bytes -= record_text_size(history->waiting[i]);
        free(history->waiting[i]);
    }
    history->counts.waiting -= count;
    memmove(history->waiting, history->waiting + count,
            history->counts.waiting * sizeof history->waiting[0]);
}

/* Called with the lock held, which it drops meanwhile. */
static void write_batch(struct history *history)
{
    size_t count = MIN(history->counts.waiting, BATCH_RUNS);
    pthread_mutex_unlock(&history->lock);
    struct error err;
    enum status status = commit(history, count, &err);
    if (history->db && !sqlite3_get_autocommit(history->db))
        sqlite3_exec(history->db, "ROLLBACK", NULL, NULL, NULL);
    note_outcome(history, status, &err);
    for (size_t i = 0; i < count && status == STATUS_OK; i++)
        if (history->waiting[i]->report.state == JOB_DONE) /* now the file keeps its id taken */
            history_unclaim(history, history->waiting[i]->id);
    pthread_mutex_lock(&history->lock);
    if (status == STATUS_OK) {
        drop_waiting(history, count);
        history->counts.written += count;
    }
}

static bool has_full_batch(const struct history *history)
{
    return history->counts.waiting >= BATCH_RUNS || history->waiting_bytes >= WAITING_BYTES / 8;
}

static void gather_batch(struct history *history)
{
    while (!history->closing && history->counts.waiting == 0 && history->db)
        pthread_cond_wait(&history->wake, &history->lock);
    struct timespec deadline = deadline_at(now_ms() + (history->failing ? RETRY_MS : BATCH_MS));
    while (!history->closing && (history->failing || !has_full_batch(history)))
        if (pthread_cond_clockwait(&history->wake, &history->lock, CLOCK_MONOTONIC, &deadline) ==
            ETIMEDOUT)
            return;
}

static void *writer_main(void *context)
{
    struct history *history = context;
    pthread_mutex_lock(&history->lock);
    for (bool last = false; !last;) {
        gather_batch(history);
        last = history->closing;
        write_batch(history);
        last &= history->failing || history->counts.waiting == 0;
    }
    drop_waiting(history, history->counts.waiting);
    pthread_mutex_unlock(&history->lock);
    return NULL;
}

static void history_free(struct history *history)
{
    /* The writer's connection goes last, and folds the log into the file. */
    sqlite3_close(history->lookups.db);
    sqlite3_close(history->lists.db);
    sqlite3_close(history->db);
    if (history->claims >= 0)
        close(history->claims);
    free(history->path);
    free(history->host);
    free(history);
}

static enum status start(struct history *history, struct error *err)
{
    const char *dir = history->options.dir;
    history->host = strdup(history->options.host);
    /* "./" keeps SQLite from reading a folder named "file:..." as a URI. */
    if (!history->host ||
        asprintf(&history->path, "%s%s/" HISTORY_FILE, dir[0] == '/' ? "" : "./", dir) < 0) {
        history->path = NULL;
        return fail_memory(err);
    }
    enum status status = open_file(history, err);
    if (status != STATUS_OK && status != STATUS_BUSY)
        return status;
    note_outcome(history, status, err);

    int error = pthread_create(&history->writer, NULL, writer_main, history);
    if (error)
        return fail(err, STATUS_FAILED, NULL, "cannot start the history: %s", strerror(error));
    pthread_setname_np(history->writer, "history");
    return STATUS_OK;
}

enum status history_open(const struct history_options *options, struct history **out,
                         struct error *err)
{
    struct history *history = calloc(1, sizeof *history);
    if (!history)
        return fail_memory(err);
    history->options = *options;
    history->claims = -1;
    history->options.max_bytes = options->max_bytes ?: (uint64_t)HISTORY_DEFAULT_MB << 20;
    pthread_mutex_init(&history->lock, NULL);
    pthread_mutex_init(&history->lookups.lock, NULL);
    pthread_mutex_init(&history->lists.lock, NULL);
    pthread_cond_init(&history->wake, NULL);
    enum status status = start(history, err);
    if (status == STATUS_OK)
        *out = history;
    else
        history_free(history);
    return status;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    pthread_mutex_lock(&history->lock);
    history->closing = true;
    pthread_cond_signal(&history->wake);
    pthread_mutex_unlock(&history->lock);
    pthread_join(history->writer, NULL);
    history_free(history);
}

enum status history_connect(struct history *history, sqlite3 **out, struct error *err)
{
    if (!history->readable)
        return fail(err, STATUS_BUSY, NULL,
                    "cannot use the history: the disk is full, or its file is locked");
    return database_open_durable(history->path, out, err);
}

/* When the disk falls behind, tiles leave room for runs that somebody will look for. */
static bool has_room(const struct history *history, const struct run_record *record)
{
    size_t quarters = strcmp(record->kind, KIND_TILE) == 0 ? 3 : 4;
    return history->counts.waiting < WAITING_RUNS / 4 * quarters &&
           history->waiting_bytes < WAITING_BYTES / 4 * quarters;
}

void history_add(struct history *history, const struct run_record *record)
{
    struct run_record *copy = record_copy(record);
    size_t size = record_text_size(record);
    pthread_mutex_lock(&history->lock);
    bool kept = copy && has_room(history, record);
    if (kept) {
        bool was_full = has_full_batch(history);
        history->waiting[history->counts.waiting++] = copy;
        history->waiting_bytes += size;
        if (history->counts.waiting == 1 || was_full != has_full_batch(history))
            pthread_cond_signal(&history->wake);
    } else {
        history->counts.lost++;
        free(copy);
    }
    pthread_mutex_unlock(&history->lock);
    if (!kept || record->report.state != JOB_DONE)
        history_unclaim(history, record->id);
}

/* Called with the reader locked. */
static enum status connect_reader(const struct history *history, struct reader *reader,
                                  struct error *err)
{
    return reader->db ? STATUS_OK : database_open_reader(history->path, &reader->db, err);
}

/* The newest record with this id that is not yet written. Called with the lock held. */
static const struct run_record *find_waiting(const struct history *history, const char *id)
{
    for (size_t i = history->counts.waiting; i-- > 0;)
        if (strcmp(history->waiting[i]->id, id) == 0)
            return history->waiting[i];
    return NULL;
}

/* Leaves *out as it is if the file has no such run. */
static enum status find_written(struct history *history, const char *id, struct run_record **out,
                                struct error *err)
{
    if (!history->readable)
        return STATUS_OK;
    pthread_mutex_lock(&history->lookups.lock);
    enum status status = connect_reader(history, &history->lookups, err);
    if (status == STATUS_OK)
        status = load_run(history->lookups.db, id, out, err);
    pthread_mutex_unlock(&history->lookups.lock);
    return status;
}

enum status history_find(struct history *history, const char *id, struct run_record **out,
                         struct error *err)
{
    pthread_mutex_lock(&history->lock);
    const struct run_record *waiting = find_waiting(history, id);
    struct run_record *record = waiting ? record_copy(waiting) : NULL;
    pthread_mutex_unlock(&history->lock);
    if (waiting && !record)
        return fail_memory(err);
    if (!record)
        TRY(find_written(history, id, &record, err));
    if (!record)
        return fail(err, STATUS_NOT_FOUND, NULL, "there is no run \"%.64s\"", id);
    *out = record;
    return STATUS_OK;
}

/* A file that cannot be read must not stop renders, so it holds no run. */
static bool is_written_as_done(struct history *history, const char *id)
{
    struct run_record *record = NULL;
    struct error ignored;
    find_written(history, id, &record, &ignored);
    bool done = record && record->report.state == JOB_DONE;
    free(record);
    return done;
}

/* A run that is done keeps its claim until it is written, so whoever gets the claim next finds it
 * in the file. */
enum status history_claim(struct history *history, const char *id, struct error *err)
{
    pthread_mutex_lock(&history->lock);
    const struct run_record *waiting = find_waiting(history, id);
    bool done = waiting && waiting->report.state == JOB_DONE;
    pthread_mutex_unlock(&history->lock);
    if (!done && (history->claims < 0 || claims_add(history->claims, id))) {
        if (!is_written_as_done(history, id))
            return STATUS_OK;
        history_unclaim(history, id);
    }
    return fail(err, STATUS_CONFLICT, "id", "another run has the id %s: choose a new one", id);
}

void history_unclaim(struct history *history, const char *id)
{
    if (history->claims >= 0)
        claims_remove(history->claims, id);
}

enum status history_list(struct history *history, struct page *page, struct error *err)
{
    pthread_mutex_lock(&history->lock);
    for (size_t i = history->counts.waiting; i-- > 0;)
        page_offer(page, history->waiting[i]);
    pthread_mutex_unlock(&history->lock);
    if (!history->readable)
        return STATUS_OK;

    pthread_mutex_lock(&history->lists.lock);
    enum status status = connect_reader(history, &history->lists, err);
    if (status == STATUS_OK)
        status = load_page(history->lists.db, page, err);
    pthread_mutex_unlock(&history->lists.lock);
    return status;
}

struct history_counts history_counts(struct history *history)
{
    pthread_mutex_lock(&history->lock);
    struct history_counts counts = history->counts;
    pthread_mutex_unlock(&history->lock);
    return counts;
}
