#include "render/deep/reference.h"

enum {
    SLICE_WORK = 1 << 15, /* in products of limbs */
    COPY_WORK = 16,
    LONG_REFERENCE = 1 << 24,
};

/* A reference ends where 0 is within this many times the view's reach, as the orbit magnifies it.
 */
#define PERIOD_REACHES 4

/* A point that is this many samples from the view leaves 23 bits of f64 for the rounding of a
 * difference that large, and of the products along one period. */
#define NEAR_SAMPLES 0x1p30

/* A Julia sample comes as near to 0 as its neighbours are to it, and is then squared. Others pass 0
 * later and by chance, so the reference is never very short. */
struct ext reference_spacing(const struct deep_view *view, const struct reference *previous)
{
    struct ext apart = view->spacing;
    if (!view->orbit.julia || !(previous || orbit_key_is_critical(&view->orbit)))
        return apart;
    if (previous && previous->end == REFERENCE_PERIODIC)
        apart = ext_mul(apart, matrix_size(previous->derivative));
    return ext_min(ext_mul(apart, apart), ext_of(0x1p-64));
}

enum status reference_init(struct reference *reference, const struct deep_view *view,
                           const struct reference *previous, uint32_t first, struct error *err)
{
    struct orbit_key key;
    orbit_key_copy(&key, &view->orbit);
    struct reference started = {
        .critical = previous || orbit_key_is_critical(&key),
        .first = first,
        .widening = 1,
        .view = view,
        .spacing = reference_spacing(view, previous),
        .reach = view->reach,
    };
    if (started.critical)
        orbit_key_make_critical(&key);
    else
        started.derivative = MATRIX_ONE;
    if (started.critical && key.julia)
        started.reach = started.spacing;
    key.depth = orbit_depth(started.spacing);
    started.orbit = orbit_acquire(&key, view->shared);
    orbit_key_clear(&key);
    if (!started.orbit)
        return fail_memory(err);
    *reference = started;
    return STATUS_OK;
}

void reference_clear(struct reference *reference, bool keep)
{
    if (!reference->orbit)
        return;
    reference->orbit->entry.keep = keep;
    cache_release(&reference->orbit->entry);
    reference->orbit = NULL;
}

static enum reference_end judge(struct reference *reference, const struct deep_point *point,
                                struct ext derivative)
{
    double radius = reference->view->orbit.escape_radius;
    reference->grazes |= fabs(shifted(point->gap, point->gap_exponent)) <
                         reference->view->margins->grazing_gap * radius * radius;
    struct ext size = point_size(point), spread = ext_mul(reference->reach, derivative);
    if (reference->length > 0 && ext_less(size, ext_scale(spread, PERIOD_REACHES)))
        return REFERENCE_PERIODIC;
    /* Just past the radius, samples that are still inside may be too near Z to do without it. */
    if (reference->length > 0 && ext_to_double(size) > 2 * radius)
        return REFERENCE_ESCAPED;
    if (reference->length == reference->view->limit)
        return REFERENCE_AT_LIMIT;
    bool settled = settling_follow(&reference->settling, size, ext_scale(size, 2));
    return settled ? REFERENCE_SETTLED : REFERENCE_UNFINISHED;
}

/* Samples rebase at the last point, and lose least where it is small. */
static void end_near_zero(struct reference *reference, struct points *points)
{
    uint32_t end = reference->first + reference->length, index = end - reference->settling.age / 2;
    struct deep_point point = points_at(points->table, index);
    struct ext least = point_size(&point);
    for (;; point = points_next(points->table, ++index, point)) {
        struct ext size = point_size(&point);
        if (!ext_less(least, size)) {
            least = size;
            reference->length = index - reference->first;
        }
        if (index == end)
            break;
    }
    points_set_count(points, reference->first + reference->length + 1);
}

/* A view may lie inside a miniature set, and hold no centre of a period that can be computed. Its
 * samples can rebase after that set's own period instead, as if the view reached to its centre.
 * That makes every segment stricter, so it is only for a reference that has grown long. */
static void end_at_near_period(struct reference *reference, struct points *points,
                               struct ext derivative)
{
    const struct deep_view *view = reference->view;
    if (view->orbit.julia || view->orbit.folds != FOLD_NONE || view->real_bits != 64)
        return;
    if (!reference->near_period && reference->length && points_are_whole(reference->length)) {
        struct ext size = point_size(&reference->point);
        if (ext_less(size, ext_scale(ext_mul(view->spacing, derivative), NEAR_SAMPLES))) {
            reference->near_period = reference->length;
            reference->near_reaches =
                ext_to_double(ext_div(size, ext_mul(view->reach, derivative)));
        }
    }
    if (reference->near_period && reference->length == LONG_REFERENCE) {
        reference->end = REFERENCE_PERIODIC;
        reference->length = reference->near_period;
        reference->widening = reference->near_reaches;
        points_set_count(points, reference->first + reference->length + 1);
    }
}

/* A Julia set's critical orbit is entered with a difference that its first step has squared, and
 * which from there on acts as a change of c does. */
static void step_derivative(struct reference *reference, const struct deep_point *point)
{
    const struct orbit_key *key = &reference->view->orbit;
    reference->derivative =
        matrix_mul(quadratic_jacobian(key->folds, point), reference->derivative);
    if (!key->julia || (reference->critical && reference->length == 0))
        reference->derivative = matrix_add(reference->derivative, MATRIX_ONE);
    reference->length++;
}

static enum status copy_points(struct reference *reference, struct points *points,
                               struct error *err)
{
    struct orbit *orbit = reference->orbit;
    for (long work = 0; work < SLICE_WORK && reference->end == REFERENCE_UNFINISHED;) {
        struct ext derivative = matrix_size(reference->derivative);
        bool computed = reference->length < orbit->points.count;
        if (!computed)
            TRY(orbit_extend(orbit, derivative, err));
        work += computed ? COPY_WORK : orbit_step_cost(orbit);

        struct deep_point point =
            points_next(orbit->points.table, reference->length, reference->point);
        TRY(points_append(points, &point, err));
        reference->point = point;
        reference->end = judge(reference, &point, derivative);
        if (reference->end == REFERENCE_UNFINISHED)
            end_at_near_period(reference, points, derivative);
        if (reference->end == REFERENCE_UNFINISHED)
            step_derivative(reference, &point);
    }
    return STATUS_OK;
}

enum status reference_advance(struct reference *reference, struct points *points, struct error *err)
{
    if (!orbit_try_lock(reference->orbit))
        return STATUS_WAIT;
    enum status status = copy_points(reference, points, err);
    orbit_unlock(reference->orbit);
    if (reference->end == REFERENCE_SETTLED)
        end_near_zero(reference, points);
    if (reference->end != REFERENCE_UNFINISHED)
        reference_clear(reference, true);
    return status;
}

double reference_progress(const struct reference *reference)
{
    if (reference->end != REFERENCE_UNFINISHED)
        return 1;
    double bits_gained = (double)MAX(0, ext_log2(matrix_size(reference->derivative)));
    double bits_needed = (double)MAX(1, -ext_log2(reference->reach));
    double steps = (double)reference->length / reference->view->limit;
    return MIN(1, MAX(bits_gained / bits_needed, steps));
}
