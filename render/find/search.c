/* A period is tried where a cell's image covers the origin, and a cell that cannot tell is cut in
 * four. The cell that has cleared the fewest periods goes next, so the first nucleus that is found
 * has the lowest period. */
#include "render/find/search.h"

#include "render/deep/program/matrix.h"
#include "render/find/cell.h"
#include "render/formula/formula.h"

enum {
    MOST_CELLS = 4096,
    MOST_BULBS = 256,
    /* It gives up after so many steps, and so many orbits of the period that it has got to. */
    SPARE_STEPS = 1 << 21,
    MOST_ORBITS = 256,
    PROGRAM_COST = 8, /* of a step, against a built-in formula's */
};

#define SMALLEST_CELL 0x1p-16 /* a part is misplaced by about 2^-20 of the view */

struct search {
    struct finder *finder;
    struct cell *cells[MOST_CELLS];
    size_t count;
    bool incomplete; /* it gave up on some part of the view */
    struct reservation reservation;

    struct nucleus first_bulb;
    size_t bulb_count;
    struct bulb {
        uint32_t period;
        double place[2], radius; /* in the view's coordinates; the radius lies within it */
    } bulbs[MOST_BULBS];
};

/* Takes the cell, or NULL if memory ran out. */
static enum status add_cell(struct search *search, struct cell *cell, struct error *err)
{
    if (!cell)
        return fail_memory(err);
    search->cells[search->count++] = cell;
    return reservation_set(&search->reservation, search->count * cell_bytes(search->finder),
                           "the search", err);
}

static enum status cut(struct search *search, const struct cell *cell, struct error *err)
{
    bool possible = search->count + CORNERS <= MOST_CELLS && cell->half > SMALLEST_CELL;
    search->incomplete |= !possible;
    for (int corner = 0; possible && corner < CORNERS; corner++)
        TRY(add_cell(search, cell_quarter(search->finder, cell, corner), err));
    return STATUS_OK;
}

/* Among equal periods, the nucleus that is nearest the view's centre is tried first. */
static bool goes_before(const struct cell *a, const struct cell *b)
{
    if (a->cleared != b->cleared)
        return a->cleared < b->cleared;
    if (!a->has_guess || !b->has_guess)
        return a->has_guess;
    return hypot(a->guess[0], a->guess[1]) < hypot(b->guess[0], b->guess[1]);
}

static size_t next_cell(const struct search *search)
{
    size_t best = 0;
    for (size_t i = 1; i < search->count; i++)
        best = goes_before(search->cells[i], search->cells[best]) ? i : best;
    return best;
}

/* An orbit in a bulb returns at every multiple of the bulb's period. */
static bool is_in_known_bulb(const struct search *search, const struct cell *cell, uint32_t period)
{
    for (const struct bulb *bulb = search->bulbs; bulb < search->bulbs + search->bulb_count; bulb++)
        if (period % bulb->period == 0 &&
            hypot(cell->guess[0] - bulb->place[0], cell->guess[1] - bulb->place[1]) < bulb->radius)
            return true;
    return false;
}

static void note_bulb(struct search *search, struct nucleus *nucleus)
{
    const struct finder *finder = search->finder;
    struct ext place[2];
    precise_apart(place, &nucleus->c, &finder->centre);
    matrix_apply(place, matrix_inverse(finder->view), place);
    double radius = ext_to_double(ext_div(nucleus->least_size, matrix_most(finder->view))) / 3;
    if (search->bulb_count < MOST_BULBS)
        search->bulbs[search->bulb_count++] = (struct bulb){
            nucleus->period, {ext_to_double(place[0]), ext_to_double(place[1])}, radius};
    if (!search->first_bulb.period)
        nucleus_swap(&search->first_bulb, nucleus);
}

static enum status try_guess(struct search *search, struct cell *cell, struct nucleus *nucleus,
                             bool *found, struct error *err)
{
    cell->has_guess = false;
    nucleus->period = cell->cleared + search->finder->tail;
    if (is_in_known_bulb(search, cell, nucleus->period))
        return STATUS_OK;
    cell_locate(search->finder, cell->guess, &nucleus->c);
    TRY(nucleus_refine(search->finder, nucleus, found, err));
    if (*found && nucleus->is_bulb) {
        note_bulb(search, nucleus);
        *found = false;
    }
    return STATUS_OK;
}

static void note_progress(struct finder *finder, const struct cell *cell)
{
    double gained = (double)ext_log2(matrix_size(finder->trial.derivative));
    double share = fmax(gained / (double)(finder->view_depth + 8),
                        (double)cell->cleared / finder->most_period);
    finder->progress = fmax(finder->progress, SEARCH_SHARE * fmin(share, 1));
}

static enum status advance(struct search *search, size_t index, struct error *err)
{
    struct cell *cell = search->cells[index];
    enum fate fate = FATE_GOES_ON;
    TRY(cell_advance(search->finder, cell, &fate, err));
    note_progress(search->finder, cell);
    if (fate == FATE_GOES_ON)
        return STATUS_OK;
    search->cells[index] = search->cells[--search->count];
    enum status status = fate == FATE_CUT ? cut(search, cell, err) : STATUS_OK;
    cell_free(cell);
    return status;
}

static enum status run(struct search *search, struct nucleus *nucleus, struct error *err)
{
    const struct finder *finder = search->finder;
    uint64_t spare = SPARE_STEPS / (finder->params->plan->formula->quadratic ? 1 : PROGRAM_COST);
    bool found = false;
    TRY(add_cell(search, cell_create(), err));
    while (!found && search->count) {
        size_t index = next_cell(search);
        struct cell *cell = search->cells[index];
        if (finder->steps > spare + (uint64_t)MOST_ORBITS * cell->cleared)
            break;
        TRY(cell->has_guess ? try_guess(search, cell, nucleus, &found, err)
                            : advance(search, index, err));
    }
    if (!found && search->first_bulb.period)
        nucleus_swap(&search->first_bulb, nucleus);
    if (found || search->bulb_count)
        return STATUS_OK;
    if (search->incomplete || search->count)
        return fail(
            err, STATUS_NOT_FOUND, NULL,
            "the search found no miniature set before this view became too intricate: "
            "zoom in on the place that you want, and if the view is all stripes, undo their "
            "stretch with transform");
    return fail(err, STATUS_NOT_FOUND, NULL,
                "this view holds the centre of no miniature set with a period of up to %u: move to "
                "the set's boundary, widen the view, or raise iterations",
                finder->most_period);
}

enum status search_view(struct finder *finder, struct nucleus *nucleus, struct error *err)
{
    struct search search = {.finder = finder};
    nucleus_init(&search.first_bulb);
    enum status status = run(&search, nucleus, err);
    while (search.count)
        cell_free(search.cells[--search.count]);
    nucleus_clear(&search.first_bulb);
    reservation_release(&search.reservation);
    return status;
}
