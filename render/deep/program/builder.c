#include "render/deep/program/builder.h"

#include "render/deep/program/reference.h"
#include "render/formula/backend/native.h"

enum { SLICE_WORK = 1 << 16 }; /* in products of limbs */

enum { MAX_POINTS = 1 << 24 };

struct work {
    struct program_contents contents;
    struct references references;
    bool begun;
};

bool needs_extended(const struct deep_view *view)
{
    return view->separation.least_log2 < -900;
}

static void clear(void *memory, bool keep)
{
    (void)keep;
    struct work *work = memory;
    references_clear(&work->references);
    array_clear(&work->contents.rows);
    array_clear(&work->contents.numbers);
    array_clear(&work->contents.segments);
    array_clear(&work->contents.anchor_rows);
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        native_free(work->contents.native[isa]);
    memset(work, 0, sizeof *work);
}

/* A device takes no empty table. */
static enum status complete(struct work *work, const struct deep_view *view, struct error *err)
{
    struct program_contents *contents = &work->contents;
    const struct references *references = &work->references;
    TRY(array_append(&contents->numbers, &(struct table_number){0}, sizeof(struct table_number),
                     err));
    TRY(array_append(&contents->segments, &(struct program_segment){0},
                     sizeof(struct program_segment), err));
    for (unsigned i = 0; i < references->anchors.count; i++)
        TRY(array_append(&contents->anchor_rows, &references->first_rows[i], sizeof(uint32_t),
                         err));
    contents->params = (struct program_params){
        .c_re = mpfr_get_d(view->orbit.c_re, MPFR_RNDN),
        .c_im = mpfr_get_d(view->orbit.c_im, MPFR_RNDN),
        .direct_above = references->direct_above,
        .held_within2 = references->held_within2,
        .tolerance = cycle_tolerance(view->limit),
        .exponent = deep_view_exponent(view),
        .period = view->form->period,
        .stride = roundup(DEEP_RUN, view->form->period),
        .first_count = view->form->has_start ? UINT32_MAX : 0,
    };
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            contents->native[isa] = native_compile_terms(
                view->form->routines, (size_t)view->form->step_count * PATH_COUNT, isa);
    references_clear(&work->references);
    return STATUS_OK;
}

static enum status work_a_while(struct work *work, const struct deep_view *view,
                                struct headway *headway, struct error *err)
{
    struct references *references = &work->references;
    struct program_contents *contents = &work->contents;
    if (!work->begun) {
        struct ext least_radius = ext_of(needs_extended(view) ? 0 : 0x1p-950);
        TRY(references_init(references, view, &contents->rows, &contents->numbers,
                            &contents->segments, least_radius, err));
        work->begun = true;
    }
    for (long cost = 0; cost < SLICE_WORK && !references->complete;)
        TRY(references_add_row(references, &cost, err));
    headway->progress = references_progress(references);
    bool done = references->complete;
    if (done)
        TRY(complete(work, view, err));
    headway->complete = done;
    return STATUS_OK;
}

/* A row is many allocations, so after a failure the work starts again. */
static enum status advance(void *memory, const struct deep_view *view, struct headway *headway,
                           struct error *err)
{
    struct work *work = memory;
    const struct program_contents *contents = &work->contents;
    enum status status = work_a_while(work, view, headway, err);
    if (status != STATUS_OK)
        clear(work, false);
    headway->points = contents->rows.count;
    headway->bytes = contents->rows.reservation.bytes + contents->numbers.reservation.bytes +
                     contents->segments.reservation.bytes;
    return status;
}

const struct builder program_builder = {sizeof(struct work), MAX_POINTS, advance, clear};
