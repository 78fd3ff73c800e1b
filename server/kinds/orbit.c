/* An orbit: one sample's count and steps. The count comes from rendering its pixel,
 * so it is the picture's own, under the same queue and time limit. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/formula/trace.h"
#include "render/util.h"
#include "server/kinds/kinds.h"
#include "server/request/parameters.h"
#include "server/runs/part.h"
#include "server/runs/settle.h"

enum {
    DEFAULT_STEPS = 1000,
    MAX_VALUES = 100000,
    RETRY_MS = 5, /* while a device builds */
};

struct orbit {
    struct request request; /* with its plan */
    uint64_t px, py, sx, sy, max_steps;

    struct run_part pixel;
    uint64_t count;
    struct run_record record;
    struct trace trace;
};

static enum status read_sample(struct orbit *orbit, const json_t *parameters, struct error *err)
{
    const struct view *view = &orbit->request.view;
    orbit->px = orbit->py = UINT64_MAX;
    orbit->max_steps = DEFAULT_STEPS;
    TRY(parameter_integer(parameters, "px", 0, view->width - 1, &orbit->px, err));
    TRY(parameter_integer(parameters, "py", 0, view->height - 1, &orbit->py, err));
    if (orbit->px == UINT64_MAX || orbit->py == UINT64_MAX)
        return fail(err, STATUS_INVALID, orbit->px == UINT64_MAX ? "px" : "py",
                    "give px and py, the pixel's column and row, from 0 at the top left");
    uint32_t side = view->samples ?: VIEW_AUTO_SAMPLES;
    TRY(parameter_integer(parameters, "sx", 0, side - 1, &orbit->sx, err));
    TRY(parameter_integer(parameters, "sy", 0, side - 1, &orbit->sy, err));
    return parameter_integer(parameters, "max_steps", 1, TRACE_MAX_STEPS, &orbit->max_steps, err);
}

static enum status read_orbit(struct work *work, void *state, const json_t *parameters,
                              struct error *err)
{
    static const char *const own_fields[] = {"px", "py", "sx", "sy", "max_steps", NULL};
    struct orbit *orbit = state;
    struct request *request = &orbit->request;
    request_init(request);
    TRY(request_set_json(request, parameters, own_fields, err));
    TRY(read_sample(orbit, parameters, err));
    request->view.crop = (struct rect){orbit->px, orbit->py, 1, 1};
    request->view.channels = "count";
    request->encoder = &records_encoder;
    request->stream = false;
    return request_plan(request, work->limits, &request->plan, err);
}

static enum status find_count(struct work *work, struct orbit *orbit, struct error *err)
{
    TRY(work_settle(work, &orbit->request.plan, err));
    struct plan *plan = orbit->request.plan;
    struct job_params job = request_job_params(&orbit->request, plan, NULL);
    TRY(part_start(&orbit->pixel, work, &job, NULL, NULL, err));
    for (uint64_t i = 0; i <= orbit->sy * plan->view.samples + orbit->sx; i++)
        TRY(part_read(&orbit->pixel, &orbit->count, sizeof orbit->count, err));
    return part_end(&orbit->pixel, &orbit->record, err);
}

static enum status find_steps(struct work *work, struct orbit *orbit, struct error *err)
{
    struct manager *manager = work->service->manager;
    const struct view *view = &orbit->request.plan->view;
    size_t engine = 0;
    TRY(manager_find_engine(manager, orbit->record.report.engine, &engine, err));
    struct trace_params params = {
        .plan = orbit->request.plan,
        .engine = manager_engine(manager, engine),
        .column = orbit->px * view->samples + orbit->sx,
        .row = orbit->py * view->samples + orbit->sy,
        .steps = MIN(orbit->count ?: view->iterations, orbit->max_steps),
    };
    struct trace *trace = &orbit->trace;
    enum status status;
    while ((status = trace_orbit(&params, trace, err)) == STATUS_WAIT)
        TRY(work_wait(work, RETRY_MS, err));
    TRY(status);
    TRY(work_reserve(work, trace->steps * trace->width * sizeof *trace->values, "the orbit", err));
    trace->steps = MIN(trace->steps, MAX_VALUES / (1 + trace->program->let_count));
    return STATUS_OK;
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

/* Its last member is the steps, which it leaves empty. */
static json_t *head_json(const struct orbit *answer, size_t digits)
{
    const struct plan *plan = answer->request.plan;
    const struct trace *orbit = &answer->trace;
    const struct member members[] = {
        {"count", json_integer(answer->count)},
        {"iterations", json_integer(plan->view.iterations)},
        {"engine", json_text(answer->record.report.engine)},
        {"device", json_text(answer->record.report.device)},
        {"precision", json_string(precision_names[plan->view.precision])},
        {"warnings", warnings_json(plan_warnings(plan))},
        {"c", value_json(orbit->c, TYPE_COMPLEX, digits)},
        {"start", value_json(orbit->start, TYPE_COMPLEX, digits)},
        {"steps_engine", json_text(orbit->device ? orbit->device->id : "cpu")},
        {"truncated", json_boolean(orbit->steps < (answer->count ?: plan->view.iterations))},
        {"steps", json_array()},
    };
    return json_members(members, COUNT_OF(members));
}

/* A step at a time, because as JSON values they would take ten times the room of their text. */
static enum status perform(struct work *work, void *state, struct error *err)
{
    struct orbit *orbit = state;
    TRY(find_count(work, orbit, err));
    TRY(find_steps(work, orbit, err));
    bool f32 = orbit->request.plan->view.precision == PRECISION_F32;
    size_t digits = f32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    char *head = json_to_text(head_json(orbit, digits));
    if (head)
        *strrchr(head, ']') = 0;
    work_begin_output(work, "application/json", false);
    TRY(work_write_text(work, head, err));
    for (size_t step = 0; step < orbit->trace.steps; step++) {
        TRY(work_write(work, ",", step > 0, err));
        TRY(work_write_text(work, json_to_text(step_json(&orbit->trace, step, digits)), err));
    }
    return work_write(work, "]}\n", strlen("]}\n"), err);
}

static void clear(void *state)
{
    struct orbit *orbit = state;
    trace_clear(&orbit->trace);
    part_free(&orbit->pixel);
    request_free(&orbit->request);
}

const struct run_kind orbit_kind = {
    .name = "orbit",
    .advice = "lower samples or iterations",
    .state_size = sizeof(struct orbit),
    .read = read_orbit,
    .perform = perform,
    .clear = clear,
};
