/* A picture as a stored run, which goes on from its last finished bands. A picture that somebody
 * waits for needs no thread, and is run_submit_picture()'s. */
#include <math.h>
#include <sys/mman.h>

#include "render/cpu/engine.h"
#include "render/deep/journal.h"
#include "render/util.h"
#include "server/kinds/kinds.h"
#include "server/runs/part.h"
#include "server/runs/storage.h"

enum { ENCODER_SLICE_US = 20000, JOURNAL_MS = 2000 };

struct render {
    struct request request; /* with its plan */
    struct run_part part;
    struct plan *plan; /* the one that was rendered */

    struct orbit_journal *journal; /* of a deep view, until its first bytes */
    double journal_due_ms;
    bool journal_begun;

    void *encoder_state;
    struct strip whole;
};

/* What it takes to encode a format that needs all of its pixels at once. */
static enum status reserve_whole(struct work *work, const struct request *request,
                                 struct error *err)
{
    struct encoder_params params = encoder_params_of(request->plan);
    params.quality = request->quality;
    params.compression = request->compression;
    struct encoder_memory memory = request->encoder->ops->memory(&params, params.height);
    size_t pixels = request_pixels(request) * output_layout(request->plan, OUTPUT_PIXELS).bytes;
    return work_reserve(work, pixels + memory.output + memory.state, "the picture", err);
}

static enum status read_render(struct work *work, void *state, const json_t *parameters,
                               struct error *err)
{
    struct request *request = &((struct render *)state)->request;
    size_t engine;
    request_init(request);
    TRY(request_set_json(request, parameters, NULL, err));
    TRY(request_plan(request, work->limits, &request->plan, err));
    TRY(manager_find_engine(work->service->manager, request->engine, &engine, err));
    const struct encoder *encoder = request->encoder;
    if (encoder->whole_picture && work->read_only)
        TRY(reserve_whole(work, request, err));
    struct output_layout layout = output_layout(request->plan, encoder->input);
    if (!encoder->ops && !encoder->no_output)
        TRY(work_check_size(
            work, request_pixels(request) * layout.side * layout.side * layout.bytes, err));
    return work_describe(work, request, request->plan, err);
}

/* A format that has no bands to go on from is rendered as bare pixels. */
static enum status start(struct work *work, struct render *render, struct error *err)
{
    struct job_params job = request_job_params(&render->request, render->request.plan, NULL);
    if (job.encoder->whole_picture || job.encoder->no_output)
        job.encoder = &rgba_encoder;
    job.stream = job.resumable = true;
    job.checkpoint = work_resumed(work);
    enum status status = part_start(&render->part, work, &job, NULL, NULL, err);
    if (status != STATUS_CONFLICT)
        return status;
    TRY(work_start_over(work, err));
    job.checkpoint = work_resumed(work);
    return part_start(&render->part, work, &job, NULL, NULL, err);
}

static enum status open_journal(struct work *work, struct render *render, struct error *err)
{
    const char *folder;
    if (!orbit_journal_suits(render->request.plan))
        return STATUS_OK;
    TRY(work_folder(work, &folder, err));
    enum status status;
    while ((status = orbit_journal_open(folder, render->request.plan, &render->journal, err)) ==
           STATUS_BUSY)
        TRY(work_wait(work, JOURNAL_MS, err));
    render->journal_due_ms = now_ms() + JOURNAL_MS;
    return status;
}

/* Until the first bytes come, what there is to save is a deep view's reference orbits. */
static enum status await_part(struct work *work, struct render *render, struct error *err)
{
    if (!render->journal)
        return work_wait(work, INFINITY, err);
    if (now_ms() >= render->journal_due_ms) {
        orbit_journal_save(render->journal);
        render->journal_due_ms = now_ms() + JOURNAL_MS;
        render->journal_begun = true;
    }
    return work_wait(work, render->journal_due_ms - now_ms(), err);
}

static enum status next_bytes(struct work *work, struct render *render, const void **data,
                              size_t *size, struct error *err)
{
    enum status status;
    TRY(work_check(work, err));
    while ((status = run_read(&render->part.watcher, data, size, err)) == STATUS_WAIT)
        TRY(await_part(work, render, err));
    if (status == STATUS_OK && render->journal && render->journal_begun)
        orbit_journal_save(render->journal);
    orbit_journal_close(render->journal);
    render->journal = NULL;
    return status;
}

static enum status await_pixels(struct work *work, struct render *render, struct error *err)
{
    struct run_output *output;
    enum status status;
    while ((status = run_collect(&render->part.watcher, &output, err)) == STATUS_WAIT)
        TRY(await_part(work, render, err));
    TRY(status);
    render->plan = part_describe_work(&render->part);
    return STATUS_OK;
}

static enum status copy_bands(struct work *work, struct render *render, struct error *err)
{
    for (;;) {
        const void *data;
        size_t size;
        TRY(next_bytes(work, render, &data, &size, err));
        if (size == 0)
            return STATUS_OK;
        if (!render->request.encoder->no_output)
            TRY(work_write(work, data, size, err));
        struct chunk checkpoint = part_checkpoint(&render->part);
        enum status status = work_checkpoint(work, checkpoint.data, checkpoint.size, err);
        chunk_free(&checkpoint);
        TRY(status);
    }
}

static enum status compress_whole(struct work *work, struct render *render, struct error *err)
{
    const struct request *request = &render->request;
    const struct encoder_ops *ops = request->encoder->ops;
    struct encoder_params params = encoder_params_of(render->plan);
    TRY(reserve_whole(work, request, err));
    TRY(cpu_isa(&params.isa, err));
    char *text = request_png_text(render->plan);
    params.text = text;
    params.compression = request->compression;
    params.quality = request->quality;
    enum status status =
        text ? ops->create(&params, &render->encoder_state, err) : fail_memory(err);
    free(text);
    TRY(status);
    render->whole.height = params.height;
    while ((status = ops->compress(render->encoder_state, &render->whole, ENCODER_SLICE_US, err)) ==
           STATUS_AGAIN)
        TRY(work_check(work, err));
    return status;
}

/* Replaces the output's bare pixels with their encoding. */
static enum status encode_whole(struct work *work, struct render *render, struct error *err)
{
    const struct encoder *encoder = render->request.encoder;
    size_t size = work->folder.output_bytes;
    void *pixels = mmap(NULL, size, PROT_READ, MAP_SHARED, work->folder.output, 0);
    if (pixels == MAP_FAILED)
        return fail_memory(err);
    render->whole.rows = pixels;
    enum status status = compress_whole(work, render, err);
    if (status == STATUS_OK)
        status = work_start_over(work, err);
    work_begin_output(work, encoder->media_type, false);
    if (status == STATUS_OK)
        status = work_write(work, render->whole.out.data, render->whole.out.size, err);
    encoder_strip_free(encoder, &render->whole);
    if (render->encoder_state)
        encoder->ops->destroy(render->encoder_state);
    munmap(pixels, size);
    return status;
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct render *render = state;
    const struct encoder *encoder = render->request.encoder;
    if (!encoder->whole_picture)
        work_begin_output(work, encoder->media_type, false);
    TRY(open_journal(work, render, err));
    TRY(start(work, render, err));
    TRY(await_pixels(work, render, err));
    TRY(copy_bands(work, render, err));
    part_free(&render->part);
    if (encoder->no_output)
        return work_answer_json(work, work_record_json(work), err);
    return encoder->whole_picture ? encode_whole(work, render, err) : STATUS_OK;
}

static void clear(void *state)
{
    struct render *render = state;
    part_free(&render->part);
    orbit_journal_close(render->journal);
    plan_release(render->plan);
    request_free(&render->request);
}

const struct run_kind render_kind = {
    .name = KIND_RENDER,
    .advice = "lower the size, samples or iterations",
    .state_size = sizeof(struct render),
    .read = read_render,
    .perform = perform,
    .clear = clear,
};
