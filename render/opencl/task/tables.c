#include "render/opencl/task/tables.h"

#include <pthread.h>
#include <stdlib.h>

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
    pthread_mutex_t lock;
    struct cached_table recent[MAX_CACHED]; /* the latest first */
};

struct table_cache *table_cache_create(const struct context *context)
{
    struct table_cache *cache = malloc(sizeof *cache);
    if (cache)
        *cache = (struct table_cache){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    return cache;
}

void table_cache_destroy(struct table_cache *cache)
{
    for (size_t i = 0; cache && i < MAX_CACHED; i++)
        buffer_release(&cache->recent[i].buffer);
    free(cache);
}

static enum status upload(const struct table_cache *cache, const struct device_table *table,
                          cl_mem *out, struct error *err)
{
    return buffer_create(cache->context->handle, CL_MEM_READ_ONLY, table->size, table->data, out,
                         err);
}

/* Spares the tables of the latest key, however large: the next task will want them. */
static void trim(struct table_cache *cache)
{
    uint64_t room = MIN(cache->context->device->engine.memory_bytes / 4, MAX_CACHED_BYTES),
             used = 0;
    for (struct cached_table *table = cache->recent; table < cache->recent + MAX_CACHED; table++) {
        used += table->size;
        if (used > room && table->key != cache->recent[0].key) {
            buffer_release(&table->buffer);
            *table = (struct cached_table){0};
        }
    }
}

static enum status find_or_upload(struct table_cache *cache, const struct device_code *code,
                                  size_t index, cl_mem *out, struct error *err)
{
    struct cached_table wanted = {code->tables_key, index, code->tables[index].size, NULL};
    size_t place = 0;
    for (; place < MAX_CACHED && !wanted.buffer; place++) {
        const struct cached_table *table = &cache->recent[place];
        if (table->key == wanted.key && table->index == index && table->size == wanted.size)
            wanted.buffer = table->buffer;
    }
    if (!wanted.buffer) {
        TRY(upload(cache, &code->tables[index], &wanted.buffer, err));
        buffer_release(&cache->recent[MAX_CACHED - 1].buffer);
    }
    while (--place > 0)
        cache->recent[place] = cache->recent[place - 1];
    cache->recent[0] = wanted;
    trim(cache);

    clRetainMemObject(wanted.buffer);
    *out = wanted.buffer;
    return STATUS_OK;
}

enum status tables_upload(struct table_cache *cache, const struct device_code *code,
                          cl_mem tables[DEVICE_MAX_TABLES], struct error *err)
{
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++) {
        if (code->tables[i].size == 0)
            continue;
        if (i == 0 || code->tables_key == 0) {
            TRY(upload(cache, &code->tables[i], &tables[i], err));
            continue;
        }
        pthread_mutex_lock(&cache->lock);
        enum status status = find_or_upload(cache, code, i, &tables[i], err);
        pthread_mutex_unlock(&cache->lock);
        TRY(status);
    }
    return STATUS_OK;
}
