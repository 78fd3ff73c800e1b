/* libwebp takes a whole picture in one call, which can last a minute. So that call has a thread of
 * its own, which stands in for the worker that waits for it. When no worker does, it pauses at its
 * next report of progress. */
#include <assert.h>
#include <pthread.h>
#include <string.h>

#include <webp/encode.h>
#include <webp/mux.h>

#include "render/encoder/encoder.h"
#include "render/encoder/xmp.h"
#include "render/util.h"

enum {
    LOSSLESS_QUALITY = 100,
    /* Upper bounds for each pixel, measured on noise. Alpha is always compressed without loss. */
    LOSSY_WORK_BYTES = 12,
    LOSSLESS_WORK_BYTES = 40,
    OUTPUT_BYTES = 4,
};

struct webp {
    struct encoder_params params;
    struct chunk xmp; /* or empty */
};

struct encoding {
    const struct webp *webp;
    const void *rows;
    pthread_t thread;

    pthread_mutex_t lock; /* of what follows */
    pthread_cond_t changed;
    bool awaited, abandoned, done;
    WebPEncodingError error;
    struct chunk file;
};

static bool is_lossless(const struct encoder_params *params)
{
    return params->quality == LOSSLESS_QUALITY;
}

static struct encoder_memory memory_needed(const struct encoder_params *params, uint32_t strip_rows)
{
    size_t pixels = (size_t)params->width * strip_rows;
    size_t work = is_lossless(params) || params->alpha ? LOSSLESS_WORK_BYTES : LOSSY_WORK_BYTES;
    return (struct encoder_memory){.output = pixels * OUTPUT_BYTES, .state = pixels * work};
}

static enum status create(const struct encoder_params *params, void **state, struct error *err)
{
    struct webp *webp = malloc(sizeof *webp);
    if (!webp)
        return fail_memory(err);
    *webp = (struct webp){.params = *params};
    enum status status = params->text ? xmp_wrap(params->text, 0, &webp->xmp, err) : STATUS_OK;
    if (status == STATUS_OK)
        *state = webp;
    else
        free(webp);
    return status;
}

static void destroy(void *state)
{
    struct webp *webp = state;
    chunk_free(&webp->xmp);
    free(webp);
}

static bool configure(WebPConfig *config, const struct encoder_params *params)
{
    bool small = params->compression == COMPRESSION_SMALL;
    if (!WebPConfigInit(config))
        return false;
    config->exact = is_lossless(params); /* it keeps the colour of transparent pixels */
    if (is_lossless(params))
        return WebPConfigLosslessPreset(config, small ? 6 : 1);
    config->quality = (float)(params->quality ?: DEFAULT_QUALITY);
    config->method = small ? 6 : 2;
    return true;
}

static int pause_until_awaited(int percent, const WebPPicture *picture)
{
    (void)percent;
    struct encoding *encoding = picture->user_data;
    pthread_mutex_lock(&encoding->lock);
    while (!encoding->awaited && !encoding->abandoned)
        pthread_cond_wait(&encoding->changed, &encoding->lock);
    bool go_on = !encoding->abandoned;
    pthread_mutex_unlock(&encoding->lock);
    return go_on;
}

static WebPEncodingError encode_pixels(struct encoding *encoding, WebPMemoryWriter *writer)
{
    const struct encoder_params *params = &encoding->webp->params;
    WebPConfig config;
    WebPPicture picture;
    if (!configure(&config, params) || !WebPPictureInit(&picture))
        return VP8_ENC_ERROR_INVALID_CONFIGURATION;
    picture.width = (int)params->width;
    picture.height = (int)params->height;
    picture.use_argb = is_lossless(params);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = writer;
    picture.progress_hook = pause_until_awaited;
    picture.user_data = encoding;
    bool encoded = (params->alpha ? WebPPictureImportRGBA : WebPPictureImportRGBX)(
                       &picture, encoding->rows, picture.width * 4) &&
                   WebPEncode(&config, &picture);
    WebPEncodingError error = picture.error_code ?: VP8_ENC_ERROR_OUT_OF_MEMORY;
    WebPPictureFree(&picture);
    return encoded ? VP8_ENC_OK : error;
}

/* Empty if memory ran out. It is a copy, since the library's memory is not ours to free(). */
static struct chunk add_xmp(const WebPMemoryWriter *image, const struct chunk *xmp)
{
    WebPMux *mux = WebPMuxCreate(&(WebPData){image->mem, image->size}, false);
    WebPData whole = {0};
    struct chunk file = {0};
    if (mux &&
        (!xmp->data ||
         WebPMuxSetChunk(mux, "XMP ", &(WebPData){xmp->data, xmp->size}, false) == WEBP_MUX_OK) &&
        WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK && (file.data = malloc(whole.size))) {
        memcpy(file.data, whole.bytes, whole.size);
        file.size = whole.size;
    }
    WebPDataClear(&whole);
    WebPMuxDelete(mux);
    return file;
}

static void *encode(void *argument)
{
    struct encoding *encoding = argument;
    WebPMemoryWriter image;
    WebPMemoryWriterInit(&image);
    WebPEncodingError error = encode_pixels(encoding, &image);
    struct chunk file = error ? (struct chunk){0} : add_xmp(&image, &encoding->webp->xmp);
    WebPMemoryWriterClear(&image);

    pthread_mutex_lock(&encoding->lock);
    encoding->error = error;
    encoding->file = file;
    encoding->done = true;
    pthread_cond_broadcast(&encoding->changed);
    pthread_mutex_unlock(&encoding->lock);
    return NULL;
}

static enum status start_encoding(const struct webp *webp, struct strip *strip, struct error *err)
{
    struct encoding *encoding = malloc(sizeof *encoding);
    if (!encoding)
        return fail_memory(err);
    *encoding = (struct encoding){.webp = webp,
                                  .rows = strip->rows,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    int error = pthread_create(&encoding->thread, NULL, encode, encoding);
    if (error) {
        free(encoding);
        return fail(err, STATUS_FAILED, NULL, "cannot start a thread: %s", strerror(error));
    }
    strip->state = encoding;
    return STATUS_OK;
}

static void stop_encoding(void *strip_state)
{
    struct encoding *encoding = strip_state;
    pthread_mutex_lock(&encoding->lock);
    encoding->abandoned = true;
    pthread_cond_broadcast(&encoding->changed);
    pthread_mutex_unlock(&encoding->lock);
    pthread_join(encoding->thread, NULL);
    chunk_free(&encoding->file);
    free(encoding);
}

static bool await_encoding(struct encoding *encoding, uint32_t budget_us)
{
    struct timespec end = deadline_at(now_ms() + budget_us / 1e3);
    pthread_mutex_lock(&encoding->lock);
    encoding->awaited = true;
    pthread_cond_broadcast(&encoding->changed);
    while (!encoding->done &&
           pthread_cond_clockwait(&encoding->changed, &encoding->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    encoding->awaited = false;
    bool done = encoding->done;
    pthread_mutex_unlock(&encoding->lock);
    return done;
}

static enum status compress_picture(const void *state, struct strip *strip, uint32_t budget_us,
                                    struct error *err)
{
    if (!strip->state)
        TRY(start_encoding(state, strip, err));
    struct encoding *encoding = strip->state;
    assert(encoding);
    if (!await_encoding(encoding, budget_us))
        return STATUS_AGAIN;
    if (encoding->error == VP8_ENC_ERROR_PARTITION0_OVERFLOW ||
        encoding->error == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return fail(err, STATUS_TOO_LARGE, "quality",
                    "the picture has too much detail for a lossy webp: lower its size or quality, "
                    "or use jpeg");
    if (!encoding->file.data)
        return fail_memory(err);
    strip->out = encoding->file;
    encoding->file = (struct chunk){0};
    return STATUS_OK;
}

const struct encoder webp_encoder = {
    .name = "webp",
    .media_type = "image/webp",
    .ending = "webp",
    .input = OUTPUT_PIXELS,
    .max_side = WEBP_MAX_DIMENSION,
    .tiles = true,
    .saves_request = true,
    .bytes_vary = true,
    .whole_picture = true,
    .ops =
        &(const struct encoder_ops){
            .memory = memory_needed,
            .create = create,
            .destroy = destroy,
            .compress = compress_picture,
            .free_strip_state = stop_encoding,
        },
};
