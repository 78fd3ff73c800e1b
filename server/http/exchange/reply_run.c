#include "server/http/exchange/reply_run.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "render/util.h"

enum {
    MAX_VECTOR = 512, /* the library copies it into the connection's small pool of memory */
    BLOCK_BYTES = 64 << 10,
};

void reply_facts(struct exchange *exchange, const char *facts)
{
    for (const char *line = facts, *end; (end = strchr(line, '\n')); line = end + 1) {
        char name[64];
        int length = (int)strcspn(line, ":\n");
        const char *value = MIN(line + length + strlen(": "), end);
        snprintf(name, sizeof name, "Fractile-%.*s", length, line);
        reply_header(exchange, name, "%.*s", (int)(end - value), value);
    }
}

void reply_timing(struct exchange *exchange, const struct job_timing *timing)
{
    reply_header(exchange, "Server-Timing",
                 "queue;dur=%.3f, compile;dur=%.3f, compute;dur=%.3f, transfer;dur=%.3f, "
                 "encode;dur=%.3f, total;dur=%.3f",
                 timing->queue, timing->compile, timing->compute, timing->transfer, timing->encode,
                 timing->total);
}

static void release(void *output)
{
    output_release(output);
}

static ssize_t read_at(void *pointer, uint64_t position, char *to, size_t room)
{
    const struct run_output *output = pointer;
    const struct chunk *chunk = output->chunks;
    for (; position >= chunk->size; chunk++)
        position -= chunk->size;
    size_t size = MIN(room, chunk->size - position);
    memcpy(to, (char *)chunk->data + position, size);
    return (ssize_t)size;
}

static struct MHD_Response *make_response(struct run_output *output)
{
    if (output->count == 1)
        return MHD_create_response_from_buffer_with_free_callback_cls(
            output->size, output->chunks[0].data, release, output);
    if (output->count > MAX_VECTOR)
        return MHD_create_response_from_callback(output->size, 16 * (size_t)BLOCK_BYTES, read_at,
                                                 output, release);
    struct MHD_IoVec vector[MAX_VECTOR];
    for (size_t i = 0; i < output->count; i++)
        vector[i] = (struct MHD_IoVec){output->chunks[i].data, output->chunks[i].size};
    return MHD_create_response_from_iovec(vector, output->count, release, output);
}

static struct MHD_Response *make_file_response(const struct run_output *output)
{
    int fd = fcntl(output->file, F_DUPFD_CLOEXEC, 0);
    struct MHD_Response *response = fd < 0 ? NULL : MHD_create_response_from_fd64(output->size, fd);
    if (fd >= 0 && !response)
        close(fd);
    return response;
}

enum status reply_output(struct exchange *exchange, struct run_output *output, struct error *err)
{
    bool file = output->file >= 0;
    struct MHD_Response *response = file ? make_file_response(output) : make_response(output);
    if (response && !file)
        output_retain(output);
    return reply_response(exchange, output->media_type, response, output->size, err);
}

static ssize_t read_stream(void *pointer, uint64_t position, char *to, size_t room)
{
    (void)position;
    struct exchange *exchange = pointer;
    if (exchange->connection->abandoned)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (exchange->unsent_size == 0) {
        struct error err;
        enum status status = run_read(&exchange->watcher, (const void **)&exchange->unsent,
                                      &exchange->unsent_size, &err);
        if (status == STATUS_WAIT) {
            connection_suspend(exchange->connection, 0);
            return 0;
        }
        if (status != STATUS_OK)
            return MHD_CONTENT_READER_END_WITH_ERROR;
        if (exchange->unsent_size == 0)
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    size_t size = MIN(room, exchange->unsent_size);
    memcpy(to, exchange->unsent, size);
    exchange->unsent += size;
    exchange->unsent_size -= size;
    exchange->bytes += size;
    return (ssize_t)size;
}

static enum status reply_stream(struct exchange *exchange, const char *type, struct error *err)
{
    struct MHD_Response *response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES,
                                                                      read_stream, exchange, NULL);
    /* Where no body is sent, chunked encoding would still send its ending. */
    if (response && (exchange->head || !type))
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return reply_response(exchange, type, response, 0, err);
}

enum status reply_not_modified(struct exchange *exchange, struct error *err)
{
    /* An empty body would claim a length of 0, which caches might believe. */
    exchange->http_status = MHD_HTTP_NOT_MODIFIED;
    return reply_stream(exchange, NULL, err);
}

enum status reply_run(struct exchange *exchange, struct error *err)
{
    struct run_output *output;
    enum status status = run_collect(&exchange->watcher, &output, err);
    if (status == STATUS_WAIT)
        return status;
    reply_facts(exchange, output->facts);
    TRY(status);
    if (output->reused)
        reply_header(exchange, "Fractile-Cache", "samples");
    if (output->stream) {
        reply_header(exchange, "X-Accel-Buffering", "no"); /* nginx then passes each part on */
        return reply_stream(exchange, output->media_type, err);
    }
    reply_timing(exchange, &output->timing);
    return reply_output(exchange, output, err);
}
