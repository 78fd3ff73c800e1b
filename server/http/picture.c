#include "server/http/picture.h"

#include "render/util.h"

/* A stream holds only the bands that are ahead of its reader. */
enum { STREAM_BYTES = 32 << 20 };

uint64_t picture_bytes(const struct request *request)
{
    const struct view *view = &request->view;
    uint64_t bytes = 4 * request_pixels(request);
    if (request->encoder->input == OUTPUT_COUNTS)
        bytes *= view->samples * view->samples;
    return request->stream || request->encoder->no_output ? MIN(bytes, STREAM_BYTES) : bytes;
}

void picture_describe(const struct run *run, struct picture_facts *out)
{
    const struct view *view = &run_plan(run)->view;
    struct run_record record;
    run_record(run, &record);
    *out = (struct picture_facts){
        .precision = record.precision,
        .width = view->crop.width,
        .height = view->crop.height,
        .iterations = view->iterations,
        .warnings = record.warnings,
        .timing = record.report.timing,
    };
    snprintf(out->run, sizeof out->run, "%s", record.id);
    snprintf(out->engine, sizeof out->engine, "%s", record.report.engine);
}

void picture_reply_headers(struct exchange *exchange, const struct picture_facts *facts)
{
    reply_header(exchange, "Fractile-Run", "%s", facts->run);
    reply_header(exchange, "Fractile-Engine", "%s", facts->engine);
    reply_header(exchange, "Fractile-Precision", "%s", precision_names[facts->precision]);
    reply_header(exchange, "Fractile-Size", "%ux%u", facts->width, facts->height);
    reply_header(exchange, "Fractile-Iterations", "%u", facts->iterations);
    if (facts->warnings & WARNING_PRECISION_EXHAUSTED)
        reply_header(exchange, "Fractile-Warning", "precision_exhausted");
}

void picture_reply_timing(struct exchange *exchange, const struct job_timing *timing)
{
    reply_header(exchange, "Server-Timing",
                 "queue;dur=%.3f, compile;dur=%.3f, compute;dur=%.3f, transfer;dur=%.3f, "
                 "encode;dur=%.3f, total;dur=%.3f",
                 timing->queue, timing->compile, timing->compute, timing->transfer, timing->encode,
                 timing->total);
}
