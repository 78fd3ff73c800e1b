#include "server/http/await.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/util.h"

enum {
    GLANCE_MS = 10, /* between looks at the client */
    RETRY_MS = 5,
};

static enum status check_wanted(const struct exchange *exchange, struct error *err)
{
    if (exchange_abandoned(exchange))
        return fail(err, STATUS_CANCELLED, NULL, "the request was abandoned");
    return STATUS_OK;
}

enum status await_job(struct exchange *exchange, struct job *job, struct error *err)
{
    do
        TRY(check_wanted(exchange, err));
    while (!job_wait(job, GLANCE_MS));
    return STATUS_OK;
}

enum status await_retry(struct exchange *exchange, struct error *err)
{
    TRY(check_wanted(exchange, err));
    usleep(RETRY_MS * 1000);
    return STATUS_OK;
}

enum status await_start(struct exchange *exchange, enum run_kind kind,
                        const struct request *request, const struct job_params *job,
                        struct awaited *out, struct error *err)
{
    *out = (struct awaited){.exchange = exchange};
    return run_start(exchange_service(exchange)->runs, kind, request, job, &out->run, err);
}

static enum status next_chunk(struct awaited *awaited, struct error *err)
{
    struct job *job = run_job(awaited->run);
    chunk_free(&awaited->chunk);
    awaited->chunk = (struct chunk){0};
    awaited->offset = 0;
    TRY(await_job(awaited->exchange, job, err));
    return job_read(job, &awaited->chunk, err);
}

enum status await_bytes(struct awaited *awaited, void *out, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        if (awaited->offset == awaited->chunk.size)
            TRY(next_chunk(awaited, err));
        if (!awaited->chunk.data)
            return fail(err, STATUS_FAILED, NULL, "the render gave too few bytes");
        size_t part = MIN(size - done, awaited->chunk.size - awaited->offset);
        memcpy((char *)out + done, (char *)awaited->chunk.data + awaited->offset, part);
        awaited->offset += part;
        done += part;
    }
    return STATUS_OK;
}

enum status await_end(struct awaited *awaited, struct run_record *record, struct error *err)
{
    do
        TRY(next_chunk(awaited, err));
    while (awaited->chunk.data);
    run_record(awaited->run, record);
    return STATUS_OK;
}

void await_finish(struct awaited *awaited)
{
    chunk_free(&awaited->chunk);
    run_finish(awaited->run);
    *awaited = (struct awaited){0};
}
