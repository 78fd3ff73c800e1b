/* render/encoder/encoder.h: the formats in which a picture can be delivered.
 *
 * A picture reaches its encoder in strips of whole rows, whose heights depend on the picture alone.
 * The output is each strip's `out`, in order. */
#pragma once
#include <stdbool.h>

#include "kernels/isa.h"
#include "render/chunk.h"
#include "render/engine.h"

enum compression { COMPRESSION_FAST, COMPRESSION_SMALL };
extern const char *const compression_names[]; /* ended by NULL */

enum { DEFAULT_QUALITY = 85 };

struct encoder_params {
    uint32_t width, height; /* pixels */
    uint32_t samples;       /* along a pixel's side */
    bool sixteen_bits;
    bool alpha; /* some pixels may not be opaque */
    struct record_layout records;
    double dpi; /* or 0 */

    enum compression compression;
    uint32_t quality; /* 1 to 100; 0: the default */
    enum isa isa;
    const char *text; /* JSON in ASCII to save in the file, or NULL; borrowed during a call only */
};

/* Those that the plan decides. The rest are zero. */
struct encoder_params encoder_params_of(const struct plan *plan);

/* A strip's height is a multiple of this, but for the last and those of very wide pictures. */
enum { STRIP_ALIGN = 8 };

struct strip {
    const void *rows;   /* as the engines deliver them, with no gaps */
    uint32_t y, height; /* pixels, from the top of the output */

    /* Both start empty. Whoever made the strip frees them, with encoder_strip_free(). */
    void *state; /* the encoder's own */
    struct chunk out;

    uint32_t carry; /* for encoder_run() */
};

/* Upper bounds, in bytes. Besides these, a strip may take 1 MB while it is compressed. */
struct encoder_memory {
    size_t output; /* of one strip */
    size_t state;  /* once for the picture, but for copies of the text */
};

struct encoder_ops {
    struct encoder_memory (*memory)(const struct encoder_params *params, uint32_t strip_rows);
    enum status (*create)(const struct encoder_params *params, void **state, struct error *err);
    void (*destroy)(void *state);

    /* Makes strip->out. Strips come in any order, on several threads at once. It works for about
     * budget_us. STATUS_AGAIN: unfinished, call again. */
    enum status (*compress)(const void *state, struct strip *strip, uint32_t budget_us,
                            struct error *err);
    void (*free_strip_state)(void *strip_state); /* NULL if it keeps none */

    /* Then takes the strips in order, and may add a few bytes to each at once. *carry starts as 0,
     * and is all that passes from one to the next. NULL if there is no need. */
    void (*join)(const void *state, struct strip *strip, uint32_t *carry);
};

struct encoder {
    const char *name; /* as a request's `format` */
    const char *media_type;
    const char *ending; /* of a file or a tile's path, without the dot */
    enum output input;  /* what it takes from the engines */

    uint32_t row_multiple; /* that strips must keep to, or 0; it divides STRIP_ALIGN */
    uint32_t max_side;     /* in pixels, or 0 */

    bool tiles;         /* they offer it */
    bool sixteen_bits;  /* it can have them */
    bool saves_request; /* it uses `text` */
    bool bytes_vary;    /* the same picture may be encoded differently on another host */
    bool whole_picture; /* it takes all rows as one strip */
    bool no_output;     /* the picture is rendered for its record alone */

    const struct encoder_ops *ops; /* NULL: the rows are the output... */
    /* ...behind this, unless it is NULL too. */
    enum status (*head)(const struct encoder_params *params, struct chunk *out, struct error *err);
};

extern const struct encoder png_encoder, jpeg_encoder, webp_encoder, npy_encoder, rgba_encoder,
    iterations_encoder, json_encoder;
extern const struct encoder records_encoder; /* npy with no head, which no request can name */

/* The highest iteration limit whose counts it can hold. */
uint64_t encoder_most_iterations(const struct encoder *encoder);
extern const struct encoder *const encoders[]; /* ended by NULL */

/* By its name or its ending, in any letter case. NULL if there is none. */
const struct encoder *encoder_named(const char *name);

/* STATUS_TOO_LARGE: the format cannot hold the view's picture, or its crop. */
MUST_USE enum status encoder_check_size(const struct encoder *encoder, const struct view *view,
                                        struct error *err);

/* For a message: "png, jpeg or webp". */
struct encoder_list {
    char text[128];
};
struct encoder_list encoder_list(bool tiles_only);

/* Compresses and joins the next strip on this thread, however long it takes. One struct strip must
 * serve for the whole picture. */
MUST_USE enum status encoder_run(const struct encoder *encoder, void *state, struct strip *strip,
                                 struct error *err);

void encoder_strip_free(const struct encoder *encoder, struct strip *strip);
