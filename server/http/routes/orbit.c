/* GET and POST /v1/orbit: one sample's count and steps. The count comes from rendering its pixel,
 * so it is the picture's own, under the same queue and time limit. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "render/formula/trace.h"
#include "render/util.h"
#include "server/http/await.h"
#include "server/http/routes.h"
#include "server/request/values.h"

enum { DEFAULT_STEPS = 1000, MAX_VALUES = 100000 };

struct question {
    uint64_t px, py, sx, sy, max_steps;
};

struct answer {
    uint32_t count;
    struct job_report report;
    struct trace orbit;
};

static enum status read_question(struct exchange *exchange, const struct view *view,
                                 struct question *question, struct error *err)
{
    *question = (struct question){.px = UINT64_MAX, .py = UINT64_MAX, .max_steps = DEFAULT_STEPS};
    TRY(exchange_integer(exchange, "px", 0, view->width - 1, &question->px, err));
    TRY(exchange_integer(exchange, "py", 0, view->height - 1, &question->py, err));
    if (question->px == UINT64_MAX || question->py == UINT64_MAX)
        return fail(err, STATUS_INVALID, question->px == UINT64_MAX ? "px" : "py",
                    "give px and py, the pixel's column and row, from 0 at the top left");
    TRY(exchange_integer(exchange, "sx", 0, view->samples - 1, &question->sx, err));
    TRY(exchange_integer(exchange, "sy", 0, view->samples - 1, &question->sy, err));
    return exchange_integer(exchange, "max_steps", 1, TRACE_MAX_STEPS, &question->max_steps, err);
}

static enum status read_count(struct exchange *exchange, struct job *job, size_t index,
                              uint32_t *count, struct error *err)
{
    TRY(await_job(exchange, job, err));
    struct chunk chunk; /* one pixel is never split */
    TRY(job_read(job, &chunk, err));
    *count = ((const uint32_t *)chunk.data)[index];
    chunk_free(&chunk);
    return STATUS_OK;
}

static enum status find_answer(struct exchange *exchange, const struct job_params *params,
                               const struct question *question, struct answer *answer,
                               struct error *err)
{
    struct manager *manager = exchange_service(exchange)->manager;
    const struct view *view = &params->plan->view;
    struct job *job = NULL;
    TRY(job_submit(manager, params, &job, err));
    enum status status =
        read_count(exchange, job, question->sy * view->samples + question->sx, &answer->count, err);
    job_report(job, &answer->report);
    job_release(job);
    TRY(status);

    size_t engine = 0;
    TRY(manager_find_engine(manager, answer->report.engine, &engine, err));
    struct trace_params orbit = {
        .plan = params->plan,
        .engine = manager_engine(manager, engine),
        .column = question->px * view->samples + question->sx,
        .row = question->py * view->samples + question->sy,
        .steps = MIN(answer->count ?: view->iterations, question->max_steps),
    };
    while ((status = trace_orbit(&orbit, &answer->orbit, err)) == STATUS_WAIT)
        TRY(await_retry(exchange, err));
    return status;
}

/* As text, because JSON has no NaN, and with enough digits to give back every bit. */
static json_t *real_json(double value, size_t digits)
{
    if (!isfinite(value))
        return json_string(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    MPFR_DECL_INIT(exact, DBL_MANT_DIG);
    mpfr_set_d(exact, value, MPFR_RNDN);
    char *text = decimal_format(exact, digits);
    json_t *json = json_string(text);
    free(text);
    return json;
}

static json_t *value_json(const double *parts, enum type type, size_t digits)
{
    if (type == TYPE_BOOLEAN)
        return json_boolean(parts[0] != 0);
    if (type == TYPE_REAL)
        return real_json(parts[0], digits);
    return json_pack("{so so}", "re", real_json(parts[0], digits), "im",
                     real_json(parts[1], digits));
}

static json_t *step_json(const struct trace *orbit, size_t step, size_t digits)
{
    const double *row = orbit->values + step * orbit->width;
    const struct typed_name *names = orbit->program->names + orbit->program->input_count;
    struct member lets[PROGRAM_MAX_LETS];
    for (size_t i = 0; i < orbit->program->let_count; i++)
        lets[i] = (struct member){names[i].name,
                                  value_json(row + PARTS_COMPLEX * (i + 1), names[i].type, digits)};
    return json_pack("{si so so}", "n", (int)step + 1, "z", value_json(row, TYPE_COMPLEX, digits),
                     "let", json_members(lets, orbit->program->let_count));
}

static json_t *steps_json(const struct trace *orbit, size_t digits)
{
    json_t *steps = json_array();
    for (size_t step = 0; step < orbit->steps; step++) {
        if (json_array_append_new(steps, step_json(orbit, step, digits))) {
            json_decref(steps);
            return NULL;
        }
    }
    return steps;
}

static json_t *answer_json(const struct plan *plan, const struct answer *answer)
{
    const struct trace *orbit = &answer->orbit;
    size_t digits = plan->view.precision == PRECISION_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    const struct member members[] = {
        {"count", json_integer(answer->count)},
        {"iterations", json_integer(plan->view.iterations)},
        {"engine", json_text(answer->report.engine)},
        {"device", json_text(answer->report.device)},
        {"precision", json_string(precision_names[plan->view.precision])},
        {"warnings",
         plan->precision_exhausted ? json_pack("[s]", "precision_exhausted") : json_array()},
        {"c", value_json(orbit->c, TYPE_COMPLEX, digits)},
        {"start", value_json(orbit->start, TYPE_COMPLEX, digits)},
        {"steps_engine", json_text(orbit->device ? orbit->device->id : "cpu")},
        {"truncated", json_boolean(orbit->steps < (answer->count ?: plan->view.iterations))},
        {"steps", steps_json(orbit, digits)},
    };
    return json_members(members, COUNT_OF(members));
}

static enum status reply_orbit(struct exchange *exchange, const struct job_params *params,
                               const struct question *question, struct error *err)
{
    struct answer answer = {0};
    TRY(find_answer(exchange, params, question, &answer, err));
    answer.orbit.steps =
        MIN(answer.orbit.steps, MAX_VALUES / (1 + answer.orbit.program->let_count));
    json_t *json = answer_json(params->plan, &answer);
    trace_clear(&answer.orbit);
    return reply_json(exchange, json, err);
}

enum status route_orbit(struct exchange *exchange, struct error *err)
{
    static const char *const own_fields[] = {"px", "py", "sx", "sy", "max_steps", NULL};
    struct request *request = NULL;
    TRY(exchange_request(exchange, own_fields, &request, err));
    struct question question;
    TRY(read_question(exchange, &request->view, &question, err));
    request->view.crop = (struct rect){question.px, question.py, 1, 1};
    request->encoder = &iterations_encoder;
    request->stream = false;

    struct plan *plan = NULL;
    TRY(request_plan(request, exchange_limits(exchange), &plan, err));
    struct job_params params = request_job_params(request, plan, exchange_limits(exchange));
    enum status status = reply_orbit(exchange, &params, &question, err);
    plan_release(plan);
    return status;
}
