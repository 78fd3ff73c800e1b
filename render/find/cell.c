#include "render/find/cell.h"

#include "render/deep/program/matrix.h"

enum {
    GUARD_BITS = 64,
    SHORTEST_TURN = 64, /* steps */
    EXACT_EVERY = 16,
};

#define CUT_ABOVE 0.5       /* the share of a cell's image that its map may leave out */
#define EXACT_BELOW 0x1p-10 /* while it is less, a cell's parts can start from its orbit */
/* A cell that a fold crosses is cut while it is larger. Some part of it will always be crossed. */
#define FOLDED_HALF 0x1p-3

/* What a cell has while it advances. */
struct turn {
    struct finder *finder;
    struct cell *cell;
    struct precise c, earlier, z;
    struct orbit_point origin;
    struct ext offsets[CORNERS][2]; /* of the corners' c */
    struct ext reach_of_c, spread, earlier_spread;
    struct ext remainder; /* about the most by which the map misplaces a point of the cell */
    struct ext rounded_earlier[2];
    bool folded;
    bool was_narrow; /* before the last step, the cell's image was small beside its distance from 0
                      */
};

static long depth_of(const struct finder *finder)
{
    return finder->view_depth + GUARD_BITS;
}

size_t cell_bytes(const struct finder *finder)
{
    return sizeof(struct cell) + 4 * (size_t)(depth_of(finder) + 2 * GUARD_BITS) / 8;
}

struct cell *cell_create(void)
{
    struct cell *cell = calloc(1, sizeof *cell);
    if (cell) {
        cell->half = 1;
        precise_init(&cell->now.at.z);
        precise_init(&cell->exact.at.z);
    }
    return cell;
}

void cell_free(struct cell *cell)
{
    precise_clear(&cell->now.at.z);
    precise_clear(&cell->exact.at.z);
    free(cell);
}

/* What the matrix makes of an offset in the view's coordinates. */
static void map_offset(struct ext out[2], const struct finder *finder, struct ext_matrix by_c,
                       double x, double y)
{
    matrix_apply(out, matrix_mul(by_c, finder->view), (struct ext[]){ext_of(x), ext_of(y)});
}

static void map_corner(struct ext out[2], const struct finder *finder, const struct cell *cell,
                       struct ext_matrix by_c, int corner)
{
    map_offset(out, finder, by_c, corner % 2 ? cell->half : -cell->half,
               corner / 2 ? cell->half : -cell->half);
}

void cell_locate(const struct finder *finder, const double place[2], struct precise *c)
{
    struct ext offset[2];
    map_offset(offset, finder, MATRIX_ONE, place[0], place[1]);
    precise_copy(c, &finder->centre);
    precise_move(c, offset[0], offset[1], depth_of(finder) + GUARD_BITS);
}

/* No point of the cell is further from its orbit, by the map. */
static struct ext spread_of(const struct finder *finder, const struct cell *cell,
                            struct ext_matrix by_c)
{
    return ext_scale(matrix_size(matrix_mul(by_c, finder->view)), 2 * cell->half);
}

/* Puts the cell's orbit at the point, where its map is exact. */
static void set_moment(const struct finder *finder, const struct cell *cell, struct moment *moment,
                       const struct orbit_point *at, uint32_t steps)
{
    precise_copy(&moment->at.z, &at->z);
    moment->at.derivative = at->derivative;
    moment->steps = steps;
    for (int corner = 0; corner < CORNERS; corner++)
        map_corner(moment->corners[corner], finder, cell, at->derivative, corner);
}

/* The part's middle is halfway to the corner, so it has half of the corner's linear term and a
 * quarter of the rest. */
struct cell *cell_quarter(const struct finder *finder, const struct cell *cell, int corner)
{
    struct cell *part = cell_create();
    if (!part)
        return NULL;
    part->half = cell->half / 2;
    part->cleared = cell->cleared;
    part->middle[0] = cell->middle[0] + (corner % 2 ? part->half : -part->half);
    part->middle[1] = cell->middle[1] + (corner / 2 ? part->half : -part->half);
    const struct moment *exact = &cell->exact;
    struct ext move[2];
    map_corner(move, finder, cell, exact->at.derivative, corner);
    for (int k = 0; k < 2; k++)
        move[k] = ext_scale(ext_add(move[k], exact->corners[corner][k]), 0.25);
    set_moment(finder, part, &part->exact, &exact->at, exact->steps);
    precise_move(&part->exact.at.z, move[0], move[1], 0);
    set_moment(finder, part, &part->now, &part->exact.at, exact->steps);
    return part;
}

static void save_orbit(const struct turn *turn, struct moment *moment)
{
    trial_get(&turn->finder->trial, &moment->at.z);
    moment->at.derivative = turn->finder->trial.derivative;
}

static struct ext remainder_of(const struct turn *turn)
{
    struct ext greatest = ext_of(0);
    for (int corner = 0; corner < CORNERS; corner++) {
        struct ext apart[2];
        matrix_apply(apart, turn->finder->trial.derivative, turn->offsets[corner]);
        for (int k = 0; k < 2; k++)
            apart[k] = ext_add(ext_scale(apart[k], -1), turn->cell->now.corners[corner][k]);
        greatest = ext_max(greatest, ext_add(ext_abs(apart[0]), ext_abs(apart[1])));
    }
    return greatest;
}

static enum status take_step(struct turn *turn, struct error *err)
{
    struct trial *trial = &turn->finder->trial;
    struct cell *cell = turn->cell;
    struct moment *now = &cell->now;
    turn->was_narrow = ext_less(ext_scale(turn->spread, 2), vector_size(trial->z));
    TRY(finder_step(turn->finder, now->steps++, EXTENT_ALL, err));
    turn->folded = false;
    for (int corner = 0; corner < CORNERS; corner++)
        turn->folded |= trial_follow(trial, now->corners[corner], turn->offsets[corner]);
    turn->remainder = remainder_of(turn);
    turn->spread = spread_of(turn->finder, cell, trial->derivative);
    cell->inexact |=
        turn->folded || ext_less(ext_scale(turn->spread, EXACT_BELOW), turn->remainder);
    if (!cell->inexact && now->steps % EXACT_EVERY == 0) {
        save_orbit(turn, &cell->exact);
        cell->exact.steps = now->steps;
        memcpy(cell->exact.corners, now->corners, sizeof now->corners);
    }
    return STATUS_OK;
}

/* Whether the cell's image may cover the origin. If the map tells where, that is the guess; if it
 * is too coarse to tell, the cell must be cut. */
static enum fate look_for_origin(const struct turn *turn)
{
    const struct finder *finder = turn->finder;
    struct cell *cell = turn->cell;
    struct ext miss[2], reach = ext_add(turn->spread, turn->remainder);
    trial_apart(&finder->trial, &turn->origin.z, miss);
    if (finder->start_is_origin && !finder->form->has_start && ext_less(reach, vector_size(miss)))
        return FATE_GOES_ON;
    struct ext_matrix by_c =
        matrix_add(finder->trial.derivative, matrix_scale(turn->origin.derivative, ext_of(-1)));
    struct ext_matrix map = matrix_mul(by_c, finder->view);
    if (matrix_determinant(map).mantissa == 0)
        return FATE_GOES_ON;
    matrix_apply(miss, matrix_inverse(map), miss);
    double doubt = ext_to_double(ext_div(turn->remainder, matrix_least(map)));
    for (int k = 0; k < 2; k++) {
        double offset = -ext_to_double(miss[k]);
        if (!(fabs(offset) <= cell->half * (1 + 0x1p-20) + doubt))
            return FATE_GOES_ON;
        cell->guess[k] = cell->middle[k] + offset;
    }
    cell->has_guess = doubt <= cell->half;
    return cell->has_guess ? FATE_GOES_ON : FATE_CUT;
}

/* About the least |z| in the cell. An image that was narrow has that near a corner, however much
 * the last step bent it. */
static struct ext least_size(const struct turn *turn)
{
    const struct ext *z = turn->finder->trial.z;
    struct ext least = vector_size(z);
    struct ext by_map = ext_add(least, ext_scale(ext_add(turn->spread, turn->remainder), -1));
    for (int corner = 0; corner < CORNERS; corner++) {
        const struct ext *d = turn->cell->now.corners[corner];
        least =
            ext_min(least, vector_size((struct ext[]){ext_add(z[0], d[0]), ext_add(z[1], d[1])}));
    }
    return turn->was_narrow ? ext_max(by_map, ext_scale(least, 0.75)) : by_map;
}

/* Whether the last step is past what the cell's map can follow. */
static enum fate judge_map(const struct turn *turn)
{
    const struct finder *finder = turn->finder;
    const struct cell *cell = turn->cell;
    struct ext size = vector_size(finder->trial.z);
    /* The first step may be a power of c, which the next one's own c outweighs. */
    struct ext allowed = ext_scale(ext_max(turn->spread, turn->reach_of_c), CUT_ABOVE);
    bool good = !ext_less(allowed, turn->remainder) && !(turn->folded && cell->half > FOLDED_HALF);
    double radius = finder->params->plan->view.escape_radius;
    if (good && ext_less(size, ext_of(radius)))
        return FATE_GOES_ON;
    if (ext_less(ext_min(finder_bound(finder), ext_of(radius)), least_size(turn)))
        return FATE_ENDS;
    return good && ext_less(size, ext_of(TRIAL_RADIUS)) ? FATE_GOES_ON : FATE_CUT;
}

/* An orbit that is back where it was, with the cell's image no larger, has been caught by a cycle.
 */
static bool is_caught(struct turn *turn)
{
    const struct trial *trial = &turn->finder->trial;
    if (ext_less(ext_scale(turn->earlier_spread, 1 + 0x1p-30), turn->spread))
        return false;
    struct ext moved[2], near = ext_scale(turn->spread, 0x1p-30);
    for (int k = 0; k < 2; k++)
        moved[k] = ext_add(trial->z[k], ext_scale(turn->rounded_earlier[k], -1));
    if (ext_less(ext_add(near, ext_scale(vector_size(trial->z), 0x1p-50)), vector_size(moved)))
        return false;
    trial_get(trial, &turn->z);
    precise_apart(moved, &turn->z, &turn->earlier);
    return !ext_less(near, vector_size(moved));
}

static enum status begin_turn(struct turn *turn, struct error *err)
{
    struct finder *finder = turn->finder;
    struct moment *now = &turn->cell->now;
    cell_locate(finder, turn->cell->middle, &turn->c);
    TRY(finder_begin(finder, &turn->c, depth_of(finder), &turn->origin, err));
    if (!now->steps)
        set_moment(finder, turn->cell, now, &turn->origin, 0);
    for (int corner = 0; corner < CORNERS; corner++)
        map_corner(turn->offsets[corner], finder, turn->cell, MATRIX_ONE, corner);
    const struct orbit_point *at = &now->at;
    TRY(trial_begin(&finder->trial, at, err));
    precise_copy(&turn->earlier, &at->z);
    memcpy(turn->rounded_earlier, finder->trial.z, sizeof turn->rounded_earlier);
    turn->reach_of_c = spread_of(finder, turn->cell, MATRIX_ONE);
    turn->spread = turn->earlier_spread = spread_of(finder, turn->cell, at->derivative);
    return STATUS_OK;
}

static enum status take_turn(struct turn *turn, enum fate *fate, struct error *err)
{
    struct finder *finder = turn->finder;
    struct cell *cell = turn->cell;
    TRY(begin_turn(turn, err));
    uint32_t first = cell->now.steps, period = finder->form->period;
    uint32_t end = cell->cleared + cell->cleared / 2 + SHORTEST_TURN * period;
    for (*fate = FATE_GOES_ON;
         *fate == FATE_GOES_ON && !cell->has_guess && cell->now.steps < end;) {
        if (cell->now.steps + finder->tail >= finder->most_period) {
            *fate = FATE_ENDS;
            break;
        }
        TRY(take_step(turn, err));
        uint32_t steps = cell->now.steps;
        *fate = judge_map(turn);
        if (*fate == FATE_GOES_ON && steps > cell->cleared && (steps + finder->tail) % period == 0)
            *fate = look_for_origin(turn);
        if (*fate == FATE_GOES_ON)
            cell->cleared = MAX(cell->cleared, steps);
        if (*fate == FATE_GOES_ON && !cell->has_guess && (steps - first) % period == 0 &&
            is_caught(turn))
            *fate = FATE_ENDS;
    }
    save_orbit(turn, &cell->now);
    return STATUS_OK;
}

enum status cell_advance(struct finder *finder, struct cell *cell, enum fate *fate,
                         struct error *err)
{
    struct turn turn = {.finder = finder, .cell = cell};
    struct precise *points[] = {&turn.c, &turn.earlier, &turn.z, &turn.origin.z};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_init(points[i]);
    enum status status = take_turn(&turn, fate, err);
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_clear(points[i]);
    return status;
}
