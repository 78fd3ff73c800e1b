/* POST /v1/formulas/check: what a request's programs compile to. */
#include <strings.h>

#include "render/formula/iteration.h"
#include "render/opencl/once.h"
#include "render/util.h"
#include "server/http/await.h"
#include "server/http/routes.h"
#include "server/record.h"
#include "server/request/values.h"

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

static enum status reply_check(struct exchange *exchange, const struct plan *plan,
                               struct engine *device, struct error *err)
{
    double build_ms = 0;
    enum status status = STATUS_OK;
    while (device && (status = build(device, plan, &build_ms, err)) == STATUS_WAIT)
        TRY(await_retry(exchange, err));
    TRY(status);
    const struct step_formula *formula = plan->formula;
    const struct program *colour = plan->shader_data;
    const struct member members[] = {
        {"formula", program_json(formula->program, &formula->counts->step, formula->name)},
        {"start", program_json(formula->start, &formula->counts->start, NULL)},
        {"stop", program_json(formula->stop, &formula->counts->step, NULL)},
        {"color", program_json(colour, colour ? &colour->code : NULL, NULL)},
        {"precision", json_string(precision_names[plan->view.precision])},
        {"engine", json_text(device ? device->id : NULL)},
        {"device", json_text(device ? device->name : NULL)},
        {"build_ms", device ? json_real(to_microsecond(build_ms)) : json_null()},
    };
    return reply_json(exchange, json_members(members, COUNT_OF(members)), err);
}

enum status route_check_formula(struct exchange *exchange, struct error *err)
{
    static const char *const own_fields[] = {"build", NULL};
    struct request *request = NULL;
    TRY(exchange_request(exchange, own_fields, &request, err));
    const char *build_text = NULL;
    bool wants_build = true;
    TRY(exchange_parameter(exchange, "build", &build_text, err));
    if (build_text)
        TRY(parse_bool(build_text, "build", &wants_build, err));
    struct engine *device = NULL;
    if (wants_build)
        TRY(find_device(exchange_service(exchange)->manager, request->engine, &device, err));

    struct plan *plan = NULL;
    TRY(request_plan(request, exchange_limits(exchange), &plan, err));
    enum status status = reply_check(exchange, plan, device, err);
    plan_release(plan);
    return status;
}
