#include "server/record.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/request/values.h"

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

size_t record_text_size(const struct run_record *record)
{
    return text_size(record->id) + text_size(record->host) + text_size(record->label) +
           text_size(record->request) + text_size(record->release) + text_size(record->driver);
}

static const char *copy_text(char **room, const char *text)
{
    if (!text)
        return NULL;
    const char *copy = *room;
    *room = stpcpy(*room, text) + 1;
    return copy;
}

struct run_record *record_copy(const struct run_record *record)
{
    struct run_record *copy = malloc(sizeof *copy + record_text_size(record));
    if (!copy)
        return NULL;
    char *room = (char *)(copy + 1);
    *copy = *record;
    copy->id = copy_text(&room, record->id);
    copy->host = copy_text(&room, record->host);
    copy->label = copy_text(&room, record->label);
    copy->request = copy_text(&room, record->request);
    copy->release = copy_text(&room, record->release);
    copy->driver = copy_text(&room, record->driver);
    return copy;
}

int64_t unix_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void format_timestamp(char out[TIMESTAMP_SIZE], int64_t unix_us)
{
    /* The log asks at every request, and the second seldom changes. */
    static _Thread_local struct {
        time_t second;
        char text[TIMESTAMP_SIZE - 5];
    } last = {.second = -1};
    if (last.second != unix_us / 1000000) {
        struct tm utc;
        last.second = unix_us / 1000000;
        strftime(last.text, sizeof last.text, "%FT%T", gmtime_r(&last.second, &utc));
    }
    snprintf(out, TIMESTAMP_SIZE, "%s.%03uZ", last.text,
             (unsigned)((uint64_t)unix_us / 1000 % 1000));
}

json_t *json_hash(uint64_t hash)
{
    return json_sprintf("%016" PRIx64, hash);
}

double to_microsecond(double ms)
{
    return round(ms * 1e3) / 1e3;
}

static json_t *timing_json(const struct job_timing *timing)
{
    return json_pack("{sf sf sf sf sf sf}", "queue", to_microsecond(timing->queue), "compile",
                     to_microsecond(timing->compile), "compute", to_microsecond(timing->compute),
                     "transfer", to_microsecond(timing->transfer), "encode",
                     to_microsecond(timing->encode), "total", to_microsecond(timing->total));
}

static json_t *text_or_null(const char *text)
{
    return json_text(text[0] ? text : NULL);
}

/* Empty if the history has it damaged. */
static json_t *request_json(const char *text)
{
    json_t *request = json_loads(text, 0, NULL);
    if (json_is_object(request))
        return request;
    json_decref(request);
    return json_object();
}

const char *const warning_names[] = {"precision_exhausted", "iterations_exhausted", "needs_start",
                                     NULL};

unsigned plan_warnings(const struct plan *plan)
{
    return (plan->precision_exhausted ? WARNING_PRECISION_EXHAUSTED : 0) |
           (plan->iterations_exhausted ? WARNING_ITERATIONS_EXHAUSTED : 0) |
           (plan->formula->needs_start ? WARNING_NEEDS_START : 0);
}

json_t *warnings_json(unsigned warnings)
{
    json_t *names = json_array();
    for (size_t i = 0; warning_names[i]; i++)
        if (warnings >> i & 1)
            json_array_append_new(names, json_string(warning_names[i]));
    return names;
}

static json_t *eta_json(double seconds)
{
    return seconds > 0 ? json_real(ceil(seconds * 10) / 10) : json_null();
}

static json_t *result_json(const struct run_record *record)
{
    char expires[TIMESTAMP_SIZE];
    bool ever = record->result_expires_us != NEVER_US;
    if (ever)
        format_timestamp(expires, record->result_expires_us);
    char url[RUN_ID_SIZE + 32];
    snprintf(url, sizeof url, "/v1/runs/%s/result", record->id);
    return json_pack("{so sI ss?}", "url", json_text(url), "bytes",
                     (json_int_t)record->result_bytes, "expires", ever ? expires : NULL);
}

json_t *run_record_json(const struct run_record *record)
{
    const struct job_report *report = &record->report;
    bool done = report->state == JOB_DONE;
    bool stopped = report->state == JOB_CANCELLED || report->state == JOB_FAILED;
    char started[TIMESTAMP_SIZE];
    format_timestamp(started, record->started_us);

    const struct member members[] = {
        {"id", json_text(record->id)},
        {"kind", json_text(record->kind)},
        {"host", json_text(record->host)},
        {"fingerprint", json_hash(record->fingerprint)},
        {"started", json_string(started)},
        {"status", json_string(job_state_names[report->state])},
        {"progress", json_real(done ? 1 : floor(report->progress * 1e6) / 1e6)},
        {"label", json_text(record->label)},
        {"request", request_json(record->request)},
        {"request_hash", json_hash(record->request_hash)},
        {"warmup", json_boolean(record->warmup)},
        {"release", json_text(record->release)},
        {"render_version", json_integer(record->render_version)},
        {"engine", text_or_null(report->engine)},
        {"device", text_or_null(report->device)},
        {"driver", json_text(record->driver)},
        {"threads", json_integer(report->threads)},
        {"precision", json_string(precision_names[record->precision])},
        {"reason", text_or_null(report->reason)},
        {"timing_ms", timing_json(&report->timing)},
        {"iterations_total",
         done ? json_integer((json_int_t)MIN(report->iterations_total, INT64_MAX)) : json_null()},
        {"checksum", done ? json_hash(report->checksum) : json_null()},
        {"warnings", warnings_json(record->warnings)},
        {"error", json_text(stopped ? report->error.detail : NULL)},
    };
    json_t *json = json_members(members, COUNT_OF(members));
    if (report->state < JOB_DONE)
        json_object_set_new(json, "eta_seconds", eta_json(record->eta_seconds));
    if (done && record->result_expires_us > unix_now_us())
        json_object_set_new(json, "result", result_json(record));
    return json;
}
