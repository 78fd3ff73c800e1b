/* /v1/runs/{id}/result: what a job has made. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "render/util.h"
#include "server/http/exchange/problem.h"
#include "server/http/exchange/reply_run.h"
#include "server/http/routes.h"
#include "server/jobs/jobs.h"

struct range {
    uint64_t first, size;
};

/* False if there is no number. One that is too large becomes the largest. */
static bool read_position(const char **text, uint64_t *out)
{
    if (!isdigit((unsigned char)**text))
        return false;
    *out = strtoull(*text, (char **)text, 10);
    return true;
}

/* False for anything but one range of bytes, which RFC 9110 lets us ignore. A range that lies past
 * the end has no size. */
static bool parse_range(const char *text, uint64_t total, struct range *out)
{
    uint64_t first = 0, last = UINT64_MAX;
    if (strncasecmp(text, "bytes=", strlen("bytes=")) != 0)
        return false;
    text += strlen("bytes=");
    text += strspn(text, " \t");
    bool has_first = read_position(&text, &first);
    if (*text++ != '-')
        return false;
    bool has_last = read_position(&text, &last);
    if (text[strspn(text, " \t")] || !(has_first || has_last) || last < first)
        return false;
    if (!has_first)
        *out = (struct range){total - MIN(last, total), MIN(last, total)};
    else
        *out = (struct range){first, first < total ? MIN(last, total - 1) - first + 1 : 0};
    return true;
}

static enum status choose_range(struct exchange *exchange, const char *etag, struct range *range,
                                struct error *err)
{
    const char *text = exchange_header(exchange, MHD_HTTP_HEADER_RANGE);
    const char *condition = exchange_header(exchange, MHD_HTTP_HEADER_IF_RANGE);
    uint64_t total = range->size;
    if (!text || exchange->head || exchange->http_status != MHD_HTTP_OK ||
        (condition && strcmp(condition, etag) != 0) || !parse_range(text, total, range))
        return STATUS_OK;
    if (range->size == 0) {
        reply_header(exchange, MHD_HTTP_HEADER_CONTENT_RANGE, "bytes */%" PRIu64, total);
        fail(err, STATUS_INVALID, NULL, "the result has %" PRIu64 " bytes, and none in that range",
             total);
        reply_problem(exchange, MHD_HTTP_RANGE_NOT_SATISFIABLE, err);
        return err->status;
    }
    exchange->http_status = MHD_HTTP_PARTIAL_CONTENT;
    reply_header(exchange, MHD_HTTP_HEADER_CONTENT_RANGE, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                 range->first, range->first + range->size - 1, total);
    return STATUS_OK;
}

/* Takes fd. A result never changes, and no other has its job's time and digest. */
static enum status reply_file(struct exchange *exchange, const struct job_row *row, int fd,
                              struct error *err)
{
    char etag[ETAG_SIZE];
    snprintf(etag, sizeof etag, "\"%016" PRIx64 "%016" PRIx64 "\"", (uint64_t)row->started_us,
             row->digest);
    reply_etag(exchange, etag);
    reply_header(exchange, MHD_HTTP_HEADER_ACCEPT_RANGES, "bytes");
    reply_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "private, no-cache");
    reply_facts(exchange, row->facts);

    struct range range = {0, row->result_bytes};
    enum status status = choose_range(exchange, etag, &range, err);
    struct MHD_Response *response =
        status == STATUS_OK ? MHD_create_response_from_fd_at_offset64(range.size, fd, range.first)
                            : NULL;
    if (!response)
        close(fd);
    TRY(status);
    return reply_response(exchange, row->media_type, response, range.size, err);
}

static enum status find_results(const struct exchange *exchange, struct results **out,
                                struct error *err)
{
    TRY(exchange_check_query(exchange, (const char *[]){NULL}, err));
    if (!exchange->service->jobs)
        return fail(err, STATUS_NOT_FOUND, NULL, "this server keeps no history, and so no jobs");
    *out = jobs_results(exchange->service->jobs);
    return STATUS_OK;
}

enum status route_result(struct exchange *exchange, struct error *err)
{
    struct results *results = NULL;
    struct job_row row;
    int fd;
    TRY(find_results(exchange, &results, err));
    TRY(results_open(results, exchange->tail, &row, &fd, err));
    if (fd >= 0)
        return reply_file(exchange, &row, fd, err);
    fail(err, STATUS_NOT_FOUND, NULL,
         "the result has expired or was freed: post the request again, under a new id");
    reply_problem(exchange, MHD_HTTP_GONE, err);
    return err->status;
}

enum status route_free_result(struct exchange *exchange, struct error *err)
{
    struct results *results = NULL;
    TRY(find_results(exchange, &results, err));
    TRY(results_free(results, exchange->tail, err));
    exchange->http_status = MHD_HTTP_NO_CONTENT;
    return reply_static(exchange, NULL, "", 0, err);
}
