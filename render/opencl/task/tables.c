#include "render/opencl/task/tables.h"

#include <pthread.h>
#include <stdlib.h>

#include "render/memory.h"
#include "render/util.h"

enum { MAX_CACHED = 24, MAX_CACHED_BYTES = 512 << 20 };

/* Dropping one is always safe, because each task holds a reference of its own. */
struct cached_table {
    uint64_t key;
    size_t index, size;
    cl_mem buffer;
};

struct table_cache {
    const struct context *context;
    struct reclaimer reclaimer;
    pthread_mutex_t uploading; /* so that tasks that start together upload one copy */
    pthread_mutex_t lock;
    struct cached_table recent[MAX_CACHED]; /* the latest first */
};

/* Keeps the latest `spared` tables, and as many more as fit. Says whether it dropped any. */
static bool trim(struct table_cache *cache, size_t spared, uint64_t room)
{
    bool dropped = false;
    uint64_t used = 0;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < MAX_CACHED; i++) {
        struct cached_table *table = &cache->recent[i];
        used += table->size;
        if (used > room && i >= spared && table->buffer) {
            buffer_release(&table->buffer);
            *table = (struct cached_table){0};
            dropped = true;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return dropped;
}

static bool give_way(void *data, size_t bytes)
{
    (void)bytes;
    struct table_cache *cache = data;
    return cache->context->device->host_memory && trim(cache, 0, 0);
}

struct table_cache *table_cache_create(const struct context *context)
{
    struct table_cache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (struct table_cache){.context = context,
                                  .reclaimer = {.reclaim = give_way, .cache = cache},
                                  .uploading = PTHREAD_MUTEX_INITIALIZER,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    memory_add_reclaimer(&cache->reclaimer);
    return cache;
}

void table_cache_destroy(struct table_cache *cache)
{
    if (!cache)
        return;
    memory_remove_reclaimer(&cache->reclaimer);
    trim(cache, 0, 0);
    free(cache);
}

static void CL_CALLBACK unreserve(cl_mem buffer, void *reservation)
{
    (void)buffer;
    reservation_release(reservation);
    free(reservation);
}

/* A copy in host memory is reserved until the driver frees it, whoever releases it last. */
static enum status upload(const struct context *context, const struct device_table *table,
                          cl_mem *out, struct error *err)
{
    struct reservation *reservation = calloc(1, sizeof *reservation);
    if (!reservation)
        return fail_memory(err);
    enum status status = reservation_set(
        reservation, context->device->host_memory ? table->size : 0, "the device", err);
    if (status == STATUS_OK)
        status =
            buffer_create(context->handle, CL_MEM_READ_ONLY, table->size, table->data, out, err);
    if (status != STATUS_OK || clSetMemObjectDestructorCallback(*out, unreserve, reservation))
        unreserve(NULL, reservation);
    return status;
}

/* Moves the table to the front, and returns a new reference to its buffer. If it is not there,
 * `wanted` takes the place of the stalest, unless it has no buffer either. */
static cl_mem bring_forward(struct table_cache *cache, struct cached_table wanted)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_table *table = cache->recent, *last = table + MAX_CACHED - 1;
    while (table <= last &&
           (table->key != wanted.key || table->index != wanted.index || table->size != wanted.size))
        table++;
    if (table <= last)
        wanted = *table;
    else if (wanted.buffer)
        buffer_release(&(table = last)->buffer);
    if (wanted.buffer) {
        for (; table > cache->recent; table--)
            table[0] = table[-1];
        *table = wanted;
        clRetainMemObject(wanted.buffer);
    }
    pthread_mutex_unlock(&cache->lock);
    return wanted.buffer;
}

static enum status find_or_upload(struct table_cache *cache, const struct device_table *table,
                                  size_t index, cl_mem *out, struct error *err)
{
    struct cached_table wanted = {table->key, index, table->size, NULL};
    *out = bring_forward(cache, wanted);
    if (*out)
        return STATUS_OK;
    TRY(upload(cache->context, table, &wanted.buffer, err));
    *out = bring_forward(cache, wanted);
    return STATUS_OK;
}

/* Half of the device is left for tasks. A copy in host memory stands beside the original. */
static enum status check_fit(const struct device *device, const struct device_code *code,
                             struct error *err)
{
    uint64_t total = 0, largest = 0;
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++) {
        total += code->tables[i].size;
        largest = MAX(largest, code->tables[i].size);
    }
    uint64_t memory =
        MIN(device->engine.memory_bytes, device->host_memory ? memory_limit() : UINT64_MAX);
    if (largest <= device->largest_buffer && total <= memory / 2)
        return STATUS_OK;
    return fail(err, STATUS_UNSUPPORTED, "engine",
                "%s (%s) has too little memory for this view's reference orbit: use another engine",
                device->engine.id, device->engine.name);
}

enum status tables_upload(struct table_cache *cache, const struct device_code *code,
                          cl_mem tables[DEVICE_MAX_TABLES], struct error *err)
{
    const struct device *device = cache->context->device;
    TRY(check_fit(device, code, err));
    size_t cached = 0;
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++) {
        const struct device_table *table = &code->tables[i];
        if (table->size && table->key) {
            pthread_mutex_lock(&cache->uploading);
            enum status status = find_or_upload(cache, table, i, &tables[i], err);
            pthread_mutex_unlock(&cache->uploading);
            TRY(status);
            cached++;
        } else if (table->size) {
            TRY(upload(cache->context, table, &tables[i], err));
        }
    }
    /* These stay however large they are, since the next task will want them. */
    if (cached)
        trim(cache, cached, MIN(device->engine.memory_bytes / 4, MAX_CACHED_BYTES));
    return STATUS_OK;
}
