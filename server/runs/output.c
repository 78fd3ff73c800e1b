#include "server/runs/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/util.h"
#include "server/record.h"
#include "server/runs/folder.h"

enum { SMALL_BYTES = 1 << 20 }; /* more than any tile as a PNG */

struct run_output *output_create(void)
{
    struct run_output *output = malloc(sizeof *output);
    if (output)
        *output = (struct run_output){.references = 1, .file = -1};
    return output;
}

struct run_output *output_retain(struct run_output *output)
{
    output->references++;
    return output;
}

void output_release(struct run_output *output)
{
    if (!output || --output->references)
        return;
    for (size_t i = 0; i < output->count; i++)
        chunk_free(&output->chunks[i]);
    free(output->chunks);
    if (output->file >= 0)
        close(output->file);
    free(output);
}

void output_add_fact(struct run_output *output, const char *name, const char *format, ...)
{
    char value[FACTS_SIZE / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    size_t used = strlen(output->facts), room = sizeof output->facts - used;
    if ((size_t)snprintf(output->facts + used, room, "%s: %.*s\n", name, (int)strcspn(value, "\n"),
                         value) >= room)
        output->facts[used] = 0;
}

/* An empty chunk after the last, which is not yet counted. NULL if memory ran out. */
static struct chunk *spare_chunk(struct run_output *output)
{
    if (!output->chunks || output->count == output->room) {
        size_t room = MAX(4, 2 * output->room);
        struct chunk *chunks = reallocarray(output->chunks, room, sizeof *chunks);
        if (!chunks)
            return NULL;
        output->chunks = chunks;
        output->room = room;
    }
    output->chunks[output->count] = (struct chunk){0};
    return &output->chunks[output->count];
}

void output_add_warnings(struct run_output *output, unsigned warnings)
{
    for (size_t i = 0; warning_names[i]; i++)
        if (warnings >> i & 1)
            output_add_fact(output, "Warning", "%s", warning_names[i]);
}

/* A chunk that this makes has as much room as it reserves, so short texts share one. */
enum status output_append(struct run_output *output, const void *data, size_t size,
                          struct error *err)
{
    if (size == 0)
        return STATUS_OK;
    struct chunk *last = output->count ? &output->chunks[output->count - 1] : NULL;
    if (output->count == 0 || last->size + size > last->reservation.bytes) {
        size_t room = MAX(size, MIN(output->size, SMALL_BYTES));
        if (output->size + room > memory_limit())
            return fail(err, STATUS_TOO_LARGE, NULL,
                        "the answer needs more memory than this server's limit of %zu MB "
                        "(--max-memory-mb)",
                        memory_limit() >> 20);
        if (!(last = spare_chunk(output)))
            return fail_memory(err);
        TRY(reservation_set(&last->reservation, room, "the answer", err));
        if (!(last->data = malloc(room))) {
            chunk_free(last);
            return fail_memory(err);
        }
        output->count++;
    }
    memcpy((char *)last->data + last->size, data, size);
    last->size += size;
    output->size += size;
    return STATUS_OK;
}

enum status output_set_file(struct run_output *output, int fd, struct error *err)
{
    struct stat file;
    if (fstat(fd, &file) || (output->file = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return fail_to_store(err);
    output->size = (uint64_t)file.st_size;
    return STATUS_OK;
}

enum status output_read_file(const struct run_output *output, size_t index, struct chunk *out,
                             struct error *err)
{
    uint64_t offset = (uint64_t)index * SMALL_BYTES;
    if (offset >= output->size)
        return STATUS_OK;
    size_t size = MIN(output->size - offset, SMALL_BYTES);
    if (!(out->data = malloc(size)))
        return fail_memory(err);
    errno = EIO; /* if the file is too short */
    if (pread(output->file, out->data, size, (off_t)offset) != (ssize_t)size)
        return fail_to_store(err);
    out->size = size;
    return STATUS_OK;
}

/* One buffer leaves with the headers in one system call, so a proxy gets all of a small answer or
 * none, and can retry if we die. It also sheds the room to spare in a PNG's chunks, which a cache
 * would not count. */
static enum status join_if_small(struct run_output *output, struct error *err)
{
    if (output->count < 2 || output->size > SMALL_BYTES)
        return STATUS_OK;
    struct chunk joined = {.data = malloc(output->size)};
    if (!joined.data)
        return fail_memory(err);
    for (struct chunk *chunk = output->chunks; chunk < output->chunks + output->count; chunk++) {
        memcpy((char *)joined.data + joined.size, chunk->data, chunk->size);
        joined.size += chunk->size;
        joined.reservation.bytes += chunk->reservation.bytes;
        free(chunk->data);
    }
    output->chunks[0] = joined;
    output->count = 1;
    return STATUS_OK;
}

enum status output_take(struct run_output *output, struct job *job, struct error *err)
{
    for (struct chunk *chunk; (chunk = spare_chunk(output)); output->count++) {
        TRY(job_read(job, chunk, err));
        if (!chunk->data)
            return join_if_small(output, err);
        output->size += chunk->size;
    }
    return fail_memory(err);
}

void output_leave_budget(struct run_output *output)
{
    for (size_t i = 0; i < output->count; i++)
        reservation_release(&output->chunks[i].reservation);
}
