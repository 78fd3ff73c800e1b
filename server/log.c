#include "server/log.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/files.h"
#include "render/util.h"
#include "server/record.h"
#include "server/request/values.h"

enum {
    BUFFER_BYTES = 1 << 20,
    GATHER_US = 10000, /* between writes, so that a busy server makes few */
    STOP_SECONDS = 2,
    LONGEST_TARGET = 512,
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    pthread_t thread;
    bool stopping;
    char buffers[2][BUFFER_BYTES]; /* one fills while the other is written */
    unsigned filling;
    size_t size;
    uint64_t dropped;
} lines; /* zeroes make a mutex and a condition, and keep the buffers out of the executable */

static void append(const char *line, size_t length)
{
    pthread_mutex_lock(&lines.lock);
    if (lines.size == 0)
        pthread_cond_signal(&lines.filled);
    if (lines.size + length < BUFFER_BYTES) {
        *(char *)mempcpy(lines.buffers[lines.filling] + lines.size, line, length) = '\n';
        lines.size += length + 1;
    } else {
        lines.dropped++;
    }
    pthread_mutex_unlock(&lines.lock);
}

static void *write_lines(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lines.lock);
        while (!lines.size && !lines.stopping)
            pthread_cond_wait(&lines.filled, &lines.lock);
        const char *text = lines.buffers[lines.filling];
        size_t size = lines.size;
        bool last = lines.stopping;
        lines.filling ^= 1;
        lines.size = 0;
        pthread_mutex_unlock(&lines.lock);

        /* Not through stdio, whose lock would hold up exit() if stderr were blocked. */
        write_all(STDERR_FILENO, text, size);
        if (last)
            return unused;
        usleep(GATHER_US);
    }
}

bool log_start(void)
{
    return pthread_create(&lines.thread, NULL, write_lines, NULL) == 0;
}

void log_stop(void)
{
    pthread_mutex_lock(&lines.lock);
    lines.stopping = true;
    pthread_cond_signal(&lines.filled);
    pthread_mutex_unlock(&lines.lock);
    pthread_timedjoin_np(lines.thread, NULL,
                         &(struct timespec){.tv_sec = time(NULL) + STOP_SECONDS});
}

uint64_t log_dropped(void)
{
    pthread_mutex_lock(&lines.lock);
    uint64_t dropped = lines.dropped;
    pthread_mutex_unlock(&lines.lock);
    return dropped;
}

void log_message(const char *level, const char *format, ...)
{
    char now[TIMESTAMP_SIZE], message[1024];
    format_timestamp(now, unix_now_us());
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char *line = json_to_text(
        json_pack("{ss ss so}", "time", now, "level", level, "message", json_text(message)));
    if (line)
        append(line, strlen(line));
    free(line);
}

/* Percent-encodes what a URL should not have held, which leaves nothing for JSON to escape. */
static const char *encode(char *out, size_t size, const char *text)
{
    char *end = out;
    for (const char *limit = out + size - sizeof "%00..."; *text && end < limit; text++) {
        unsigned char c = *text;
        if (c > ' ' && c < 0x7f && c != '"' && c != '\\')
            *end++ = (char)c;
        else
            end += sprintf(end, "%%%02X", c);
    }
    stpcpy(end, *text ? "..." : "");
    return out;
}

/* Printed directly: building an object would double the cost of a cached tile. */
void log_request(const struct log_request *request)
{
    char now[TIMESTAMP_SIZE], method[32], target[LONGEST_TARGET], line[LONGEST_TARGET + 512];
    format_timestamp(now, unix_now_us());
    uint64_t microseconds = (uint64_t)(request->ms * 1e3);
    char *end = line + sprintf(line,
                               "{\"time\":\"%s\",\"level\":\"info\",\"client\":\"%s\",\"method\":"
                               "\"%s\",\"path\":\"%s\",\"status\":%u,\"bytes\":%" PRIu64
                               ",\"ms\":%" PRIu64 ".%03u,\"complete\":%s",
                               now, request->client, encode(method, sizeof method, request->method),
                               encode(target, sizeof target, request->target), request->status,
                               request->bytes, microseconds / 1000, (unsigned)(microseconds % 1000),
                               request->complete ? "true" : "false");
    if (request->run)
        end += sprintf(end, ",\"run\":\"%s\"", request->run);
    if (request->cache)
        end += sprintf(end, ",\"cache\":\"%s\"", request->cache);
    *end++ = '}';
    append(line, end - line);
}
