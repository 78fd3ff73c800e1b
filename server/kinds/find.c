/* A search for the miniature set of lowest period in a view. */
#include "render/find/find.h"
#include "render/util.h"
#include "server/kinds/kinds.h"
#include "server/request/parameters.h"

struct finding {
    struct request request; /* with its plan */
    double depth;
    struct miniature found;
};

static enum status read_find(struct work *work, void *state, const json_t *parameters,
                             struct error *err)
{
    struct finding *finding = state;
    struct request *request = &finding->request;
    finding->depth = 1;
    request_init(request);
    TRY(request_set_json(request, parameters, (const char *[]){"depth", NULL}, err));
    TRY(parameter_real(parameters, "depth", 0, 1, &finding->depth, err));
    TRY(request_plan(request, work->limits, &request->plan, err));
    TRY(find_check(request->plan, err));
    return work_describe(work, request, request->plan, err);
}

static enum status report(void *work, double progress, struct error *err)
{
    work_progress(work, progress, 0);
    return work_check(work, err);
}

/* The request that was given, moved. What belonged to the old place, or to this run, is left out.
 */
static json_t *framing_json(const struct finding *finding, const struct limits *limits)
{
    static const char *const stale[] = {"span_y", "transform", "crop", "precision", "id"};
    const struct miniature *found = &finding->found;
    uint64_t most = limits && limits->iterations ? limits->iterations : found->iterations;
    json_t *request = request_given_json(&finding->request);
    for (size_t i = 0; i < COUNT_OF(stale); i++)
        json_object_del(request, stale[i]);
    json_t *place =
        json_pack("{ss ss ss sf sb sI ss*}", "re", found->re, "im", found->im, "span", found->span,
                  "rotate", found->rotate, "flip", found->flip, "iterations",
                  (json_int_t)MIN(found->iterations, most), "transform", found->transform);
    if (json_object_update_new(request, place) == 0)
        return request;
    json_decref(request);
    return NULL;
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct finding *finding = state;
    const struct miniature *found = &finding->found;
    struct find_params params = {
        .plan = finding->request.plan,
        .depth = finding->depth,
        .most_digits = work->limits ? work->limits->digits : 0,
        .report = report,
        .context = work,
    };
    TRY(find_miniature(&params, &finding->found, err));
    return work_answer_json(work,
                            json_pack("{sI ss ss ss so}", "period", (json_int_t)found->period, "re",
                                      found->re, "im", found->im, "size", found->size, "request",
                                      framing_json(finding, work->limits)),
                            err);
}

static void clear(void *state)
{
    struct finding *finding = state;
    miniature_clear(&finding->found);
    request_free(&finding->request);
}

const struct run_kind find_kind = {
    .name = "find",
    .advice = "lower iterations, which bounds the period, or send Prefer: respond-async",
    .state_size = sizeof(struct finding),
    .read = read_find,
    .perform = perform,
    .clear = clear,
};
