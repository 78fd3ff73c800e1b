#include "server/http/body.h"

#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>

#include "render/util.h"

enum {
    SMALL_BYTES = 1 << 20, /* more than any tile as a PNG */
    MAX_VECTOR = 512,      /* the library copies it into the connection's small pool of memory */
    READ_BLOCK_BYTES = 1 << 20,
};

static void free_chunks(struct body *body)
{
    for (size_t i = 0; i < body->count; i++)
        chunk_free(&body->chunks[i]);
    body->count = 0;
}

void body_release(struct body *body)
{
    if (!body || --body->references)
        return;
    free_chunks(body);
    free(body->chunks);
    free(body);
}

static enum status take_chunks(struct body *body, struct job *job, struct error *err)
{
    for (size_t room = 0;; body->count++) {
        if (body->count == room) {
            room = MAX(4, 2 * room);
            struct chunk *chunks = reallocarray(body->chunks, room, sizeof *chunks);
            if (!chunks)
                return fail_memory(err);
            body->chunks = chunks;
        }
        struct chunk *chunk = &body->chunks[body->count];
        TRY(job_read(job, chunk, err));
        if (!chunk->data)
            return STATUS_OK;
        body->size += chunk->size;
    }
}

/* One buffer leaves with the headers in one system call, so a proxy gets all of a small answer or
 * none, and can retry if we die. It also sheds the room to spare in a PNG's chunks, which the cache
 * would not count. */
static enum status join_if_small(struct body *body, struct error *err)
{
    if (body->count < 2 || body->size > SMALL_BYTES)
        return STATUS_OK;
    char *data = malloc(body->size), *end = data;
    if (!data)
        return fail_memory(err);
    for (size_t i = 0; i < body->count; i++)
        end = mempcpy(end, body->chunks[i].data, body->chunks[i].size);
    free_chunks(body);
    body->chunks[body->count++] = (struct chunk){.data = data, .size = body->size};
    return STATUS_OK;
}

enum status body_from_job(struct job *job, struct body **out, struct error *err)
{
    struct body *body = calloc(1, sizeof *body);
    if (!body)
        return fail_memory(err);
    body->references = 1;
    enum status status = take_chunks(body, job, err);
    if (status == STATUS_OK)
        status = join_if_small(body, err);
    if (status == STATUS_OK)
        *out = body;
    else
        body_release(body);
    return status;
}

static void release(void *body)
{
    body_release(body);
}

static ssize_t read_at(void *pointer, uint64_t position, char *to, size_t room)
{
    const struct body *body = pointer;
    const struct chunk *chunk = body->chunks;
    for (; position >= chunk->size; chunk++)
        position -= chunk->size;
    size_t size = MIN(room, chunk->size - position);
    memcpy(to, (char *)chunk->data + position, size);
    return (ssize_t)size;
}

static struct MHD_Response *make_response(struct body *body)
{
    if (body->count == 1)
        return MHD_create_response_from_buffer_with_free_callback_cls(
            body->size, body->chunks[0].data, release, body);
    if (body->count > MAX_VECTOR)
        return MHD_create_response_from_callback(body->size, READ_BLOCK_BYTES, read_at, body,
                                                 release);
    struct MHD_IoVec vector[MAX_VECTOR];
    for (size_t i = 0; i < body->count; i++)
        vector[i] = (struct MHD_IoVec){body->chunks[i].data, body->chunks[i].size};
    return MHD_create_response_from_iovec(vector, body->count, release, body);
}

struct MHD_Response *body_response(struct body *body)
{
    struct MHD_Response *response = make_response(body);
    body->references += response != NULL;
    return response;
}
