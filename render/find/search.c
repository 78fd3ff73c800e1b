/* One orbit stands for a whole cell of the view for as long as its derivative maps that cell, with
 * a bound on what that leaves out. A period is tried where the cell's image covers the origin. A
 * cell whose map stops being linear is cut in four. The cell that has taken the fewest steps goes
 * next, so the first nucleus that is found has the lowest period. */
#include "render/find/search.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"

enum {
    MOST_CELLS = 4096,
    MOST_CUTS = 16384,
    MOST_TRIES = 256,
    GUARD_BITS = 64,
    SHORTEST_TURN = 64, /* steps */
};

#define SMALLEST_CELL 0x1p-24
#define CUT_ABOVE 0.5       /* the share of a cell's image that its map may leave out */
#define EXACT_BELOW 0x1p-40 /* while it is less, a cell's parts can start from its orbit */
#define MARGIN 1.5          /* on a cell's side, for a nucleus that its map misplaces */

struct moment {
    struct orbit_point at;
    uint32_t steps;
    struct ext remainder; /* the most by which the map misplaces a point of the cell */
};

struct cell {
    double middle[2], half; /* in the view's coordinates */
    struct moment now;
    struct moment exact; /* the last at which the map was exact; 0 steps if there is none */
    bool inexact;
    bool has_guess;
    double guess[2]; /* of a nucleus whose period is the steps so far */
};

struct search {
    struct finder *finder;
    struct cell *cells[MOST_CELLS];
    size_t count;
    unsigned cuts, tries;
    bool incomplete; /* it gave up on some part of the view */
    struct reservation reservation;

    /* Of the cell whose turn it is. */
    struct precise c, earlier;
    struct orbit_point origin;
};

static void cell_free(struct cell *cell)
{
    precise_clear(&cell->now.at.z);
    precise_clear(&cell->exact.at.z);
    free(cell);
}

static void copy_moment(struct moment *to, const struct moment *from)
{
    precise_copy(&to->at.z, &from->at.z);
    to->at.derivative = from->at.derivative;
    to->steps = from->steps;
    to->remainder = from->remainder;
}

static long search_depth(const struct search *search)
{
    return search->finder->view_depth + GUARD_BITS;
}

static enum status add_cell(struct search *search, double x, double y, double half,
                            struct cell **out, struct error *err)
{
    size_t bytes = sizeof(struct cell) + 4 * (size_t)search_depth(search) / 8;
    TRY(reservation_set(&search->reservation, (search->count + 1) * bytes, "the search", err));
    struct cell *cell = calloc(1, sizeof *cell);
    if (!cell)
        return fail_memory(err);
    *cell = (struct cell){.middle = {x, y}, .half = half};
    precise_init(&cell->now.at.z);
    precise_init(&cell->exact.at.z);
    *out = search->cells[search->count++] = cell;
    return STATUS_OK;
}

/* Moves a point by what the matrix makes of an offset in the view's coordinates. */
static void move_by(const struct search *search, struct precise *point, struct ext_matrix by_c,
                    double x, double y, long bits)
{
    struct ext offset[2] = {ext_of(x), ext_of(y)};
    matrix_apply(offset, matrix_mul(by_c, search->finder->view), offset);
    precise_move(point, offset[0], offset[1], bits);
}

static void locate(const struct search *search, const double place[2], struct precise *c)
{
    precise_copy(c, &search->finder->centre);
    move_by(search, c, MATRIX_ONE, place[0], place[1], search_depth(search) + GUARD_BITS);
}

static enum status cut(struct search *search, const struct cell *cell, struct error *err)
{
    double half = cell->half / 2;
    if (search->count + 4 > MOST_CELLS || search->cuts++ >= MOST_CUTS || half < SMALLEST_CELL) {
        search->incomplete = true;
        return STATUS_OK;
    }
    for (int corner = 0; corner < 4; corner++) {
        double x = corner % 2 ? half : -half, y = corner / 2 ? half : -half;
        struct cell *part = NULL;
        TRY(add_cell(search, cell->middle[0] + x, cell->middle[1] + y, half, &part, err));
        copy_moment(&part->exact, &cell->exact);
        move_by(search, &part->exact.at.z, part->exact.at.derivative, x, y, 0);
        copy_moment(&part->now, &part->exact);
    }
    return STATUS_OK;
}

/* Where the cell's map is at the origin, if that is in the cell and the view, or nearly. */
static bool make_guess(const struct search *search, struct cell *cell)
{
    const struct orbit_point *at = &cell->now.at, *origin = &search->origin;
    struct ext_matrix by_c =
        matrix_add(at->derivative, matrix_scale(origin->derivative, ext_of(-1)));
    struct ext_matrix map = matrix_mul(by_c, search->finder->view);
    struct ext miss[2];
    precise_apart(miss, &origin->z, &at->z);
    if (ext_less(ext_scale(matrix_size(map), 4 * MARGIN * cell->half), vector_size(miss)) ||
        matrix_determinant(map).mantissa == 0)
        return false;
    matrix_apply(miss, matrix_inverse(map), miss);
    for (int k = 0; k < 2; k++) {
        double offset = ext_to_double(miss[k]);
        if (!(fabs(offset) <= MARGIN * cell->half))
            return false;
        cell->guess[k] = cell->middle[k] + offset;
    }
    return true;
}

/* No point of the cell is further from its orbit, by the map. */
static struct ext spread_of(const struct search *search, const struct cell *cell,
                            struct ext_matrix by_c)
{
    return ext_scale(matrix_size(matrix_mul(by_c, search->finder->view)), 2 * cell->half);
}

/* *spread is the one before the step, and then the one after it. */
static enum status take_step(struct search *search, struct cell *cell, struct ext *spread,
                             struct error *err)
{
    struct finder *finder = search->finder;
    struct moment *now = &cell->now;
    struct ext from_z = ext_add(*spread, now->remainder);
    TRY(finder_step(finder, now->steps, &now->at, err));
    struct step_bounds bounds =
        stepper_bounds(&finder->stepper, finder->form->step_at[now->steps % finder->form->period],
                       from_z, spread_of(search, cell, MATRIX_ONE));
    now->remainder =
        ext_add(ext_mul(matrix_most(finder->stepper.by_z), now->remainder), bounds.remainder);
    now->steps++;
    *spread = spread_of(search, cell, now->at.derivative);
    cell->inexact |= ext_less(ext_of(1), bounds.crossing) ||
                     ext_less(ext_scale(*spread, EXACT_BELOW), now->remainder);
    if (!cell->inexact && now->steps % 8 == 0)
        copy_moment(&cell->exact, now);
    return STATUS_OK;
}

enum fate { FATE_GOES_ON, FATE_ENDS, FATE_CUT };

static enum fate fate_of(const struct search *search, const struct cell *cell, struct ext spread)
{
    const struct finder *finder = search->finder;
    const struct view *view = &finder->params->plan->view;
    struct ext reach = ext_add(spread, cell->now.remainder);
    struct ext least = ext_add(precise_size(&cell->now.at.z), ext_scale(reach, -1));
    if (cell->now.steps == view->iterations || ext_less(ext_of(view->escape_radius), least))
        return FATE_ENDS;
    /* The first step may be a power of c, which the next one's own c outweighs. */
    if (!ext_less(ext_scale(ext_max(spread, spread_of(search, cell, MATRIX_ONE)), CUT_ABOVE),
                  cell->now.remainder))
        return FATE_GOES_ON;
    return ext_less(finder_bound(finder), least) ? FATE_ENDS : FATE_CUT;
}

/* An orbit that is back where it was, with the cell's image no larger, has been caught by a cycle.
 */
static bool is_caught(const struct search *search, const struct cell *cell, struct ext spread,
                      struct ext earlier_spread)
{
    struct ext moved[2];
    if (ext_less(ext_scale(earlier_spread, 1 + 0x1p-30), spread))
        return false;
    precise_apart(moved, &cell->now.at.z, &search->earlier);
    return !ext_less(ext_scale(spread, 0x1p-30), vector_size(moved));
}

static void note_progress(struct search *search, const struct cell *cell)
{
    struct finder *finder = search->finder;
    double gained = (double)ext_log2(matrix_size(cell->now.at.derivative));
    double share = fmax(gained / (double)(finder->view_depth + 8),
                        (double)cell->now.steps / finder->params->plan->view.iterations);
    finder->progress = fmax(finder->progress, SEARCH_SHARE * fmin(share, 1));
}

/* Takes half as many steps again as the cell has had, unless something comes of one. */
static enum status take_turn(struct search *search, struct cell *cell, enum fate *fate,
                             struct error *err)
{
    struct finder *finder = search->finder;
    struct moment *now = &cell->now;
    locate(search, cell->middle, &search->c);
    TRY(finder_begin(finder, &search->c, search_depth(search), &search->origin, err));
    if (now->steps == 0)
        copy_moment(now, &(struct moment){.at = search->origin});
    precise_copy(&search->earlier, &now->at.z);

    struct ext spread = spread_of(search, cell, now->at.derivative), earlier_spread = spread;
    uint32_t first = now->steps, period = finder->form->period;
    *fate = first ? fate_of(search, cell, spread) : FATE_GOES_ON;
    while (*fate == FATE_GOES_ON && now->steps - first < SHORTEST_TURN * period + first / 2) {
        TRY(take_step(search, cell, &spread, err));
        if (now->steps % period == 0 && (cell->has_guess = make_guess(search, cell)))
            break;
        bool caught =
            (now->steps - first) % period == 0 && is_caught(search, cell, spread, earlier_spread);
        *fate = caught ? FATE_ENDS : fate_of(search, cell, spread);
    }
    note_progress(search, cell);
    return STATUS_OK;
}

/* Among equal periods, the nucleus that is nearest the view's centre is tried first. */
static bool goes_before(const struct cell *a, const struct cell *b)
{
    if (a->now.steps != b->now.steps)
        return a->now.steps < b->now.steps;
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

static enum status serve(struct search *search, size_t index, struct nucleus *nucleus, bool *found,
                         struct error *err)
{
    struct cell *cell = search->cells[index];
    if (cell->has_guess) {
        cell->has_guess = false;
        search->tries++;
        nucleus->period = cell->now.steps;
        locate(search, cell->guess, &nucleus->c);
        return nucleus_refine(search->finder, nucleus, found, err);
    }
    enum fate fate = FATE_GOES_ON;
    TRY(take_turn(search, cell, &fate, err));
    if (fate == FATE_GOES_ON)
        return STATUS_OK;
    search->cells[index] = search->cells[--search->count];
    enum status status = fate == FATE_CUT ? cut(search, cell, err) : STATUS_OK;
    cell_free(cell);
    return status;
}

static enum status run(struct search *search, struct nucleus *nucleus, struct error *err)
{
    struct cell *whole = NULL;
    bool found = false;
    TRY(add_cell(search, 0, 0, 1, &whole, err));
    while (!found && search->count && search->tries < MOST_TRIES)
        TRY(serve(search, next_cell(search), nucleus, &found, err));
    if (found)
        return STATUS_OK;
    if (search->incomplete || search->count)
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "the search found no miniature set before this view became too intricate: "
                    "zoom in on the place that you want");
    return fail(err, STATUS_NOT_FOUND, NULL,
                "this view holds the centre of no miniature set with a period of up to %u: move to "
                "the set's boundary, widen the view, or raise iterations",
                search->finder->params->plan->view.iterations);
}

enum status search_view(struct finder *finder, struct nucleus *nucleus, struct error *err)
{
    struct search search = {.finder = finder};
    struct precise *points[] = {&search.c, &search.earlier, &search.origin.z};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_init(points[i]);
    enum status status = run(&search, nucleus, err);
    while (search.count)
        cell_free(search.cells[--search.count]);
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_clear(points[i]);
    reservation_release(&search.reservation);
    return status;
}
