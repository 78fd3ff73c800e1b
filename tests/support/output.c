#include "tests/support/output.h"

#include <png.h>

#include "tests/support/harness.h"

enum { PATIENCE_MS = 120000 };

enum status try_submit(struct manager *manager, const struct view *view, struct job_params params,
                       struct job **job)
{
    struct error err;
    params.plan = must_plan(view);
    enum status status = job_submit(manager, &params, job, &err);
    plan_release(params.plan);
    return status;
}

struct job *must_submit(struct manager *manager, const struct view *view, struct job_params params)
{
    struct job *job = NULL;
    assert_int_equal(try_submit(manager, view, params, &job), STATUS_OK);
    return job;
}

static struct chunk next_chunk(struct job *job)
{
    struct chunk chunk;
    struct error err;
    assert_true(job_wait(job, PATIENCE_MS));
    if (job_read(job, &chunk, &err) != STATUS_OK)
        fail_msg("%s", err.detail);
    return chunk;
}

struct chunk decode_png(struct chunk file)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&image, file.data, file.size));
    image.format = PNG_FORMAT_RGBA;
    struct chunk pixels = {.data = malloc(PNG_IMAGE_SIZE(image)), .size = PNG_IMAGE_SIZE(image)};
    assert_true(png_image_finish_read(&image, NULL, pixels.data, 0, NULL));
    assert_int_equal(image.warning_or_error, 0);
    free(file.data);
    return pixels;
}

struct job_output read_output(struct job *job, const struct encoder *encoder)
{
    char *data = NULL;
    size_t size = 0, chunks = 0;
    FILE *memory = open_memstream(&data, &size);
    for (struct chunk chunk; (chunk = next_chunk(job)).data; chunks++) {
        fwrite(chunk.data, chunk.size, 1, memory);
        chunk_free(&chunk);
    }
    fclose(memory);
    struct chunk bytes = {.data = data, .size = size};
    return (struct job_output){encoder == &png_encoder ? decode_png(bytes) : bytes, chunks};
}
