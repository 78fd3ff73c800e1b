/* A view saved as another program's file, with the limit that iterations=auto comes to. */
#include "server/kinds/kinds.h"
#include "server/locations/locations.h"
#include "server/request/parameters.h"
#include "server/runs/settle.h"

struct save {
    struct request request; /* with its plan */
    const char *name;
    char buffer[SCALAR_TEXT_SIZE];
};

static enum status read_save(struct work *work, void *state, const json_t *parameters,
                             struct error *err)
{
    struct save *save = state;
    struct request *request = &save->request;
    request_init(request);
    TRY(request_set_json(request, parameters, (const char *[]){SAVE_NAME, NULL}, err));
    TRY(parameter_text(parameters, SAVE_NAME, save->buffer, &save->name, err));
    if (!location_can_save(save->name))
        return fail(err, STATUS_NOT_FOUND, NULL, "a view is saved as .kfr or .f3.toml");
    /* Limits bind only the probe: the other program may draw what this server would not. */
    return request_plan(request, request->view.iterations ? NULL : work->limits, &request->plan,
                        err);
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct save *save = state;
    char *text;
    TRY(work_settle(work, &save->request.plan, err));
    TRY(location_save(save->name, &save->request, &text, err));
    work_begin_output(work, "text/plain; charset=utf-8", false);
    return work_write_text(work, text, err);
}

static void clear(void *state)
{
    request_free(&((struct save *)state)->request);
}

const struct run_kind save_kind = {
    .name = "save",
    .advice = "give a number of iterations",
    .state_size = sizeof(struct save),
    .read = read_save,
    .perform = perform,
    .clear = clear,
};
