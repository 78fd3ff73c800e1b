/* A check of formulas: what a request's programs compile to. */
#include <strings.h>

#include "render/formula/deep/form.h"
#include "render/formula/iteration.h"
#include "render/opencl/once.h"
#include "render/util.h"
#include "server/kinds/kinds.h"
#include "server/request/parameters.h"

enum { RETRY_MS = 5 }; /* while a device builds */

struct check {
    struct request request; /* with its plan */
    struct engine *device;  /* or NULL */
};

static json_t *types_json(const struct program *program)
{
    struct member members[COUNT_OF(program->names)];
    size_t count = program->input_count + program->let_count;
    for (size_t i = 0; i < count; i++)
        members[i] = (struct member){program->names[i].name,
                                     json_string(type_names[program->names[i].type])};
    return json_members(members, count);
}

static json_t *program_json(const struct program *program, const struct executable *code,
                            const char *builtin)
{
    if (!program)
        return json_null();
    return json_pack("{s:s, s:o, s:s?, s:i, s:s}", "type", type_names[program->result], "types",
                     types_json(program), "builtin", builtin, "cost", (int)code->routine.cost,
                     "opencl", code->opencl);
}

/* The device that `engine` names or, where it leaves the choice open, the best. NULL for none. */
static enum status find_device(const struct manager *manager, const char *engine,
                               struct engine **out, struct error *err)
{
    size_t index = 0;
    TRY(manager_find_engine(manager, engine, &index, err));
    if (!strcasecmp(engine, "auto") || !strcasecmp(engine, "all"))
        index = 1;
    *out = index ? manager_engine(manager, index) : NULL;
    return STATUS_OK;
}

/* Builds what a render of the plan would, and so saves it the wait. */
static enum status build(struct engine *device, const struct plan *plan, double *build_ms,
                         struct error *err)
{
    struct device_code code = {0};
    plan->method->device_code(plan, plan->channels, &code);
    TRY(opencl_build(device, &code, false, plan->view.math, build_ms, err));
    if (!plan->view.color)
        return STATUS_OK;

    double colour_ms = 0;
    code = (struct device_code){0};
    plan->shader->device_code(plan, &code);
    TRY(opencl_build(device, &code, true, plan->view.math, &colour_ms, err));
    *build_ms += colour_ms;
    return STATUS_OK;
}

/* Sets *reason to why the formula has no deep zoom, or to NULL. It lies in *why. */
static enum status find_obstacle(const struct step_formula *formula, struct error *why,
                                 const char **reason, struct error *err)
{
    struct deep_form *form = NULL;
    enum status status = formula->quadratic ? STATUS_OK : form_create(formula, &form, why);
    form_release(form);
    *reason = status == STATUS_INVALID ? why->detail : NULL;
    return status == STATUS_OK || *reason ? STATUS_OK : fail_memory(err);
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    const struct check *check = state;
    const struct plan *plan = check->request.plan;
    struct engine *device = check->device;
    double build_ms = 0;
    enum status status = STATUS_OK;
    while (device && (status = build(device, plan, &build_ms, err)) == STATUS_WAIT)
        TRY(work_wait(work, RETRY_MS, err));
    TRY(status);
    const struct step_formula *formula = plan->formula;
    const struct program *colour = plan->shader_data;
    struct error why;
    const char *reason = NULL;
    TRY(find_obstacle(formula, &why, &reason, err));
    const struct member members[] = {
        {"formula", program_json(formula->program, &formula->counts->step, formula->name)},
        {"start", program_json(formula->start, &formula->counts->start, NULL)},
        {"stop", program_json(formula->stop, &formula->counts->step, NULL)},
        {"color", program_json(colour, colour ? &colour->code : NULL, NULL)},
        {"precision", json_string(precision_names[plan->view.precision])},
        {"deep", json_boolean(!reason)},
        {"deep_reason", json_text(reason)},
        {"engine", json_text(device ? device->id : NULL)},
        {"device", json_text(device ? device->name : NULL)},
        {"build_ms", device ? json_real(to_microsecond(build_ms)) : json_null()},
    };
    return work_answer_json(work, json_members(members, COUNT_OF(members)), err);
}

static enum status read_check(struct work *work, void *state, const json_t *parameters,
                              struct error *err)
{
    struct check *check = state;
    struct request *request = &check->request;
    bool wants_build = true;
    request_init(request);
    TRY(request_set_json(request, parameters, (const char *[]){"build", NULL}, err));
    TRY(parameter_bool(parameters, "build", &wants_build, err));
    if (wants_build)
        TRY(find_device(work->service->manager, request->engine, &check->device, err));
    return request_plan(request, work->limits, &request->plan, err);
}

static void clear(void *state)
{
    request_free(&((struct check *)state)->request);
}

const struct run_kind formula_check_kind = {
    .name = "check",
    .advice = "try again once the device has built the program, or give build=false",
    .state_size = sizeof(struct check),
    .read = read_check,
    .perform = perform,
    .clear = clear,
};
