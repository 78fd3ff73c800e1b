#include "render/manager/pieces.h"

#include "render/adaptive.h"

#include "render/util.h"

/* Cuts fall on multiples of these, so that vectors and work-groups are full. */
enum { CUT_ROWS = 8, CUT_COLUMNS = 16 };

void pieces_init(struct pieces *pieces, const struct bands *bands)
{
    uint64_t done = (uint64_t)bands->retired.rows * bands->crop.width;
    *pieces =
        (struct pieces){.pixels_unstarted = rect_pixels(bands->crop) - done, .pixels_done = done};
    TAILQ_INIT(&pieces->waiting);
}

void pieces_destroy(struct pieces *pieces)
{
    for (struct piece *piece = TAILQ_FIRST(&pieces->waiting), *next; piece; piece = next) {
        next = TAILQ_NEXT(piece, link);
        piece_drop_task(piece);
        free(piece);
    }
    TAILQ_INIT(&pieces->waiting);
}

/* Leaves a part of the band waiting behind `before`, or behind all others if that is NULL. */
static enum status add(struct pieces *pieces, struct piece *before, struct band *band,
                       struct rect rect, struct error *err)
{
    if (rect_pixels(rect) == 0)
        return STATUS_OK;
    struct piece *piece = malloc(sizeof *piece);
    if (!piece)
        return fail_memory(err);
    *piece = (struct piece){.band = band, .rect = rect};
    if (before)
        TAILQ_INSERT_AFTER(&pieces->waiting, before, piece, link);
    else
        TAILQ_INSERT_TAIL(&pieces->waiting, piece, link);
    return STATUS_OK;
}

enum status pieces_add(struct pieces *pieces, struct band *band, struct error *err)
{
    return add(pieces, NULL, band, band->rect, err);
}

struct piece *pieces_waiting(const struct pieces *pieces, const struct engine *engine,
                             bool may_start)
{
    struct piece *piece;
    TAILQ_FOREACH (piece, &pieces->waiting, link)
        if (piece->engine ? piece->engine == engine : may_start)
            return piece;
    return NULL;
}

static uint64_t round_down_unless_small(uint64_t value, uint32_t multiple)
{
    return value < multiple ? MAX(value, 1) : value - value % multiple;
}

static enum status cut_to_size(struct pieces *pieces, struct piece *piece, uint64_t pixels,
                               struct error *err)
{
    struct rect all = piece->rect;
    if (rect_pixels(all) <= pixels)
        return STATUS_OK;
    uint64_t rows = round_down_unless_small(MAX(pixels / all.width, CUT_ROWS), CUT_ROWS);
    uint32_t height = (uint32_t)MIN(all.height, rows);
    uint64_t columns = pixels / height;
    uint32_t width =
        columns >= all.width ? all.width : (uint32_t)round_down_unless_small(columns, CUT_COLUMNS);
    piece->rect = (struct rect){all.x, all.y, width, height};
    struct rect below = {all.x, all.y + height, all.width, all.height - height};
    struct rect beside = {all.x + width, all.y, all.width - width, height};
    TRY(add(pieces, piece, piece->band, below, err));
    return add(pieces, piece, piece->band, beside, err);
}

enum status pieces_take(struct pieces *pieces, struct piece *piece, struct engine *engine,
                        uint64_t pixels, struct error *err)
{
    if (!piece->engine) {
        TRY(cut_to_size(pieces, piece, pixels, err));
        piece->engine = engine;
        pieces->pixels_unstarted -= rect_pixels(piece->rect);
    }
    TAILQ_REMOVE(&pieces->waiting, piece, link);
    return STATUS_OK;
}

enum status piece_start(struct piece *piece, const struct task_params *whole,
                        const struct bands *bands, struct error *err)
{
    const struct plan *plan = whole->plan;
    enum output output = bands->encoder->input;
    size_t stride = bands->row_bytes / output_layout(plan, output).side;
    size_t offset = (piece->rect.y - piece->band->rect.y) * bands->row_bytes +
                    (piece->rect.x - bands->crop.x) * (stride / bands->crop.width);
    struct task_params params = {
        .plan = plan,
        .rect = piece->rect,
        .output = output,
        .out = (char *)piece->band->raw.data + offset,
        .stride_bytes = stride,
        .totals = &piece->totals,
        .shares_launch = whole->shares_launch,
    };
    if (whole->keep || whole->kept) {
        piece->planes = planes_from(whole->keep ?: whole->kept,
                                    (size_t)(piece->rect.x - bands->crop.x) * plan->view.samples,
                                    (size_t)(piece->rect.y - bands->crop.y) * plan->view.samples);
        *(whole->keep ? &params.keep : &params.kept) = &piece->planes;
    }
    piece->ops = task_ops(piece->engine, plan, output);
    return piece->ops->start(piece->engine, &params, &piece->task, err);
}

enum status piece_advance(struct piece *piece, const struct task_params *whole,
                          const struct bands *bands, uint32_t budget_us, struct error *err)
{
    if (!piece->task)
        TRY(piece_start(piece, whole, bands, err));
    enum status status = piece->ops->advance(piece->task, budget_us, err);
    if (status != STATUS_AGAIN)
        piece_drop_task(piece);
    return status;
}

void piece_drop_task(struct piece *piece)
{
    if (piece->task)
        piece->ops->finish(piece->task);
    piece->task = NULL;
}

void pieces_put_back(struct pieces *pieces, struct piece *piece)
{
    if (!piece->task) {
        piece->engine = NULL;
        pieces->pixels_unstarted += rect_pixels(piece->rect);
    }
    TAILQ_INSERT_HEAD(&pieces->waiting, piece, link);
}

void pieces_finish(struct pieces *pieces, struct piece *piece)
{
    pieces->pixels_done += rect_pixels(piece->rect);
    band_count_rendered(piece->band, piece->rect, piece->totals.iterations);
    free(piece);
}
