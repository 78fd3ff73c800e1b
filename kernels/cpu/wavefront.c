/* The step is bound by latency, and a test costs as much as the step. So several vectors run side
 * by side, in leaps of many steps with one test at the end. A sample found escaped goes back to its
 * last good z, and repeats that leap with a test at each step. It passes through up to three
 * stages:
 *
 *     patch    Neighbours run in place, straight from the grid, while a third are alive.
 *     live     The survivors are packed into full vectors, which are topped up as samples leave.
 *     ending   Those that left are packed again, to repeat their last leap.
 *
 * Every sample takes exactly the steps of the plain loop, so grouping never changes a count. */
#include "kernels/cpu/wavefront.h"

#include <math.h>

#include "kernels/step.h"

enum {
    PATCH_VECTORS = 4,      /* one above the other */
    PATCH_TESTED_STEPS = 6, /* after its head start: enough to finish a smooth patch */
    PATCH_LEAP = 4,
    PATCH_STEPS = 96, /* at most: the live stage leaps further, and looks for cycles */
    LIVE_VECTORS = 6, /* enough to hide the latency on two FMA units */
    TAIL_VECTORS = 2, /* for a block's last samples: no slower than one */
    ENDING_VECTORS = 4,
    POOL_ROOM = (LIVE_VECTORS + PATCH_VECTORS + ENDING_VECTORS) * LANES,
    SLICE_STEPS = 16384, /* of a group, in one advance() */
};

#define EACH(v, vectors) _Pragma("GCC unroll 8") for (int v = 0; v < (vectors); v++)

/* A stack of samples. count and index hold words; index is a sample's place in the block. */
struct pool {
    scalar x[POOL_ROOM], y[POOL_ROOM], re[POOL_ROOM], im[POOL_ROOM];
    scalar count[POOL_ROOM], index[POOL_ROOM];
    scalar earlier_x[POOL_ROOM], earlier_y[POOL_ROOM]; /* a past z, to recognise a cycle by */
    _Alignas(64) int size;
};

struct wavefront {
    struct pool live, ending;
    frame_t frame;
    struct block block;
    uint32_t column, row;  /* of the next patch */
    uint32_t all_survived; /* steps that every sample of the last patch survived */
    bool all_escaped;      /* the last patch did so, with no leap but its first */
    uint32_t last_run;     /* steps that the last live group took */
    uint64_t steps;
};
_Static_assert(sizeof(struct wavefront) <= WAVEFRONT_STATE_BYTES, "the state must fit");

/* One vector of samples. */
struct lanes {
    struct point z, c;
    struct point good; /* z at the last test that it passed */
    word count;        /* steps up to there */
    mask alive;
};

INLINE int count_alive(const struct lanes *group, int vectors)
{
    int alive = 0;
    EACH (v, vectors)
        alive += __builtin_popcount(m_bits(group[v].alive));
    return alive;
}

INLINE mask first_lanes(int count)
{
    return r_lt(r_iota(), r_splat((scalar)count));
}

INLINE struct point point_select(mask m, struct point a, struct point b)
{
    return (struct point){r_select(m, a.x, b.x), r_select(m, a.y, b.y)};
}

/* Whether an escaped orbit could come back inside the radius, unseen, during a leap. */
INLINE bool must_test_every_step(const frame_t *frame, const struct lanes *group, int vectors)
{
    bool unsafe = false;
    if (frame->safe_c2 != INFINITY)
        EACH (v, vectors)
            unsafe |= m_any(
                m_and(group[v].alive, m_not(point_within(group[v].c, r_splat(frame->safe_c2)))));
    return unsafe;
}

INLINE void leap(enum formula formula, struct lanes *group, int vectors, uint32_t steps)
{
    struct point z[LIVE_VECTORS];
    EACH (v, vectors)
        z[v] = group[v].z;
    _Pragma("GCC unroll 2") for (uint32_t step = 0; step < steps; step++) EACH (v, vectors) z[v] =
        formula_step(formula, z[v], group[v].c);
    EACH (v, vectors)
        group[v].z = z[v];
}

INLINE void test_leap(struct lanes *lanes, real radius2, uint32_t steps)
{
    lanes->alive = m_and(lanes->alive, point_within(lanes->z, radius2));
    lanes->good = point_select(lanes->alive, lanes->z, lanes->good);
    lanes->count = w_select(lanes->alive, lanes->count + steps, lanes->count);
}

/* One step of a repeated leap. good and count end at the step that escapes. */
INLINE void tested_step(enum formula formula, struct lanes *lanes, real radius2)
{
    lanes->z = formula_step(formula, lanes->z, lanes->c);
    lanes->good = point_select(lanes->alive, lanes->z, lanes->good);
    lanes->count = w_count(lanes->count, lanes->alive);
    lanes->alive = m_and(lanes->alive, point_within(lanes->z, radius2));
}

/* Pushes the chosen lanes as they were at their last good test. */
INLINE void push(struct pool *pool, const struct lanes *lanes, word index, mask chosen,
                 const struct point *earlier)
{
    unsigned bits = m_bits(chosen);
    int top = pool->size;
    r_pack(pool->x + top, lanes->good.x, bits);
    r_pack(pool->y + top, lanes->good.y, bits);
    r_pack(pool->re + top, lanes->c.x, bits);
    r_pack(pool->im + top, lanes->c.y, bits);
    r_pack(pool->count + top, r_from_bits(lanes->count), bits);
    r_pack(pool->index + top, r_from_bits(index), bits);
    if (earlier) {
        r_pack(pool->earlier_x + top, earlier->x, bits);
        r_pack(pool->earlier_y + top, earlier->y, bits);
    }
    pool->size = top + __builtin_popcount(bits);
}

/* Takes up to a group's worth off the pool, and returns where the first of them lay. */
INLINE int pop(struct pool *pool, struct lanes *group, word *index, int vectors)
{
    int first = pool->size > vectors * LANES ? pool->size - vectors * LANES : 0;
    EACH (v, vectors) {
        int at = first + v * LANES;
        group[v].z = group[v].good = (struct point){r_load(pool->x + at), r_load(pool->y + at)};
        group[v].c = (struct point){r_load(pool->re + at), r_load(pool->im + at)};
        group[v].count = r_bits(r_load(pool->count + at));
        group[v].alive = first_lanes(pool->size - at);
        index[v] = r_bits(r_load(pool->index + at));
    }
    pool->size = first;
    return first;
}

/* The ending stage: each sample escapes or reaches the limit within one leap. */
INLINE void run_ending(enum formula formula, struct wavefront *w)
{
    struct lanes group[ENDING_VECTORS];
    word index[ENDING_VECTORS];
    int size = w->ending.size;
    size -= pop(&w->ending, group, index, ENDING_VECTORS);
    real radius2 = r_splat(w->frame.radius2);
    word limit = w_splat(w->frame.limit);
    for (;;) {
        mask any = first_lanes(0);
        EACH (v, ENDING_VECTORS) {
            group[v].alive = m_and(group[v].alive, w_lt(group[v].count, limit));
            any = m_or(any, group[v].alive);
        }
        if (!m_any(any))
            break;
        EACH (v, ENDING_VECTORS)
            tested_step(formula, &group[v], radius2);
    }

    uint32_t at[ENDING_VECTORS * LANES], count[ENDING_VECTORS * LANES];
    float x[ENDING_VECTORS * LANES], y[ENDING_VECTORS * LANES];
    EACH (v, ENDING_VECTORS) {
        /* A Julia sample may start outside the radius, but by now each has taken a step. */
        mask unescaped = point_within(group[v].good, radius2);
        size_t lane = (size_t)v * LANES;
        w_store_counts(at + lane, index[v]);
        w_store_counts(count + lane, w_select(unescaped, w_splat(0), group[v].count));
        r_store_floats(x + lane, group[v].good.x);
        r_store_floats(y + lane, group[v].good.y);
    }
    const struct block block = w->block;
    for (int i = 0; i < size; i++)
        block.count[at[i]] = count[i];
    for (int i = 0; block.x && i < size; i++) {
        block.x[at[i]] = x[i];
        block.y[at[i]] = y[i];
    }
}

/* Tests cost in proportion to run / leap, and repeats in proportion to leap. Multiples of 12 see
 * the commonest periods at once. */
INLINE uint32_t leap_for(uint32_t run)
{
    return run < 48 ? 8 : run < 144 ? 12 : run < 576 ? 24 : run < 1536 ? 48 : 96;
}

/* Brent's method: compare with an earlier z, which is renewed whenever the count doubles. */
INLINE mask find_cycles(struct lanes *lanes, struct point *earlier, real tolerance, uint32_t steps)
{
    mask cycled = m_and(lanes->alive, has_returned(lanes->z, *earlier, tolerance));
    word before = lanes->count - steps;
    *earlier = point_select(w_lt(before, before ^ lanes->count), lanes->z, *earlier);
    lanes->alive = m_and(lanes->alive, m_not(cycled));
    return cycled;
}

/* The live stage: runs a group until at most `enough` of it are alive. Returns the steps taken. */
INLINE uint32_t run_live(enum formula formula, struct wavefront *w, int vectors, int enough)
{
    const frame_t *frame = &w->frame;
    struct lanes group[LIVE_VECTORS];
    struct point earlier[LIVE_VECTORS];
    word index[LIVE_VECTORS];
    mask unresolved[LIVE_VECTORS];
    int first = pop(&w->live, group, index, vectors);
    EACH (v, vectors) {
        int at = first + v * LANES;
        earlier[v] = (struct point){r_load(w->live.earlier_x + at), r_load(w->live.earlier_y + at)};
        unresolved[v] = group[v].alive;
    }

    bool careful = must_test_every_step(frame, group, vectors);
    int alive = count_alive(group, vectors);
    uint32_t run = 0;
    do {
        uint32_t steps = careful ? 1 : leap_for(run + w->last_run / 2);
        /* Samples that came here together also reach the limit together: land on it. */
        uint32_t left = frame->limit - (uint32_t)group[0].count[0];
        if (left > 0 && left < steps && m_bits(group[0].alive) & 1)
            steps = left;
        leap(formula, group, vectors, steps);
        run += steps;
        w->steps += (uint64_t)steps * alive;

        word room = w_splat((scalar_word)((scalar_int)frame->limit - (scalar_int)steps + 1));
        EACH (v, vectors) {
            group[v].alive = m_and(group[v].alive, w_lt(group[v].count, room));
            test_leap(&group[v], r_splat(frame->radius2), steps);
        }
        if (steps == left)
            EACH (v, vectors)
                group[v].alive = m_and(group[v].alive, w_lt(group[v].count, w_splat(frame->limit)));
        if (frame->shortcuts)
            EACH (v, vectors) {
                mask cycled =
                    find_cycles(&group[v], &earlier[v], r_splat(frame->cycle_tolerance), steps);
                unresolved[v] = m_and(unresolved[v], m_not(cycled));
            }
        alive = count_alive(group, vectors);
    } while (alive > enough && run < SLICE_STEPS);

    /* A cycling sample already has the 0 that its patch stored. */
    EACH (v, vectors) {
        push(&w->live, &group[v], index[v], group[v].alive, &earlier[v]);
        push(&w->ending, &group[v], index[v], m_and(unresolved[v], m_not(group[v].alive)), NULL);
    }
    w->last_run = run;
    return run;
}

INLINE void load_patch(const struct wavefront *w, struct lanes *group)
{
    const frame_t *frame = &w->frame;
    const struct block *block = &w->block;
    real column = (r_iota() + (scalar)w->column) * (scalar)block->column_pitch;
    mask inside = first_lanes((int)(block->width - w->column));
    EACH (v, PATCH_VECTORS) {
        uint32_t row = block->row + (w->row + v) * block->row_pitch;
        struct point sample =
            sample_point(frame, column + (scalar)block->column, r_splat((scalar)row));
        struct point julia = {r_splat(frame->julia_re), r_splat(frame->julia_im)};
        struct point zero = {r_splat(0), r_splat(0)};
        group[v].c = frame->julia ? julia : sample;
        group[v].z = group[v].good = frame->julia ? sample : zero;
        group[v].count = w_splat(0);
        group[v].alive = w->row + v < block->height ? inside : first_lanes(0);
    }
}

/* Neighbours escape at much the same step. So a patch begins with one leap to just short of where
 * the last one lost its first sample, and takes that back if it was too far. */
INLINE uint32_t take_head_start(enum formula formula, const struct wavefront *w,
                                struct lanes *group)
{
    uint32_t steps = w->all_survived - w->all_survived / 16;
    leap(formula, group, PATCH_VECTORS, steps);
    mask lost = first_lanes(0);
    EACH (v, PATCH_VECTORS)
        lost = m_or(lost, m_and(group[v].alive,
                                m_not(point_within(group[v].z, r_splat(w->frame.radius2)))));
    if (m_any(lost)) {
        EACH (v, PATCH_VECTORS)
            group[v].z = group[v].good;
        return 0;
    }
    EACH (v, PATCH_VECTORS) {
        group[v].good = group[v].z;
        group[v].count = w_splat(steps);
    }
    return steps;
}

INLINE void store_patch(struct wavefront *w, const struct lanes *group, const mask *escaped)
{
    const struct block block = w->block;
    uint32_t rows = block.height - w->row;
    size_t at = (size_t)w->row * block.stride + w->column;
    EACH (v, PATCH_VECTORS) {
        if ((uint32_t)v >= rows)
            break;
        w_store_counts(block.count + at, w_select(escaped[v], group[v].count, w_splat(0)));
        if (block.x) {
            r_store_floats(block.x + at, group[v].good.x);
            r_store_floats(block.y + at, group[v].good.y);
        }
        at += block.stride;
    }
    w->column += LANES;
    if (w->column >= block.width) {
        w->column = 0;
        w->row += PATCH_VECTORS;
    }
}

INLINE void push_patch(struct wavefront *w, const struct lanes *group)
{
    EACH (v, PATCH_VECTORS) {
        scalar_word first = (w->row + v) * w->block.stride + w->column;
        push(&w->live, &group[v], w_truncate(r_iota()) + first, group[v].alive, &group[v].good);
    }
}

/* The patch stage. Returns the steps taken. */
INLINE uint32_t run_patch(enum formula formula, struct wavefront *w)
{
    const frame_t *frame = &w->frame;
    real radius2 = r_splat(frame->radius2);
    struct lanes group[PATCH_VECTORS];
    mask escaped[PATCH_VECTORS], leapt[PATCH_VECTORS];
    load_patch(w, group);
    /* The test is wasted beside a patch that has just escaped whole, as the cycles are found
     * anyway. */
    if (formula == FORMULA_MANDELBROT && frame->shortcuts && !frame->julia && !w->all_escaped)
        EACH (v, PATCH_VECTORS)
            group[v].alive = m_and(group[v].alive, m_not(in_main_bulbs(group[v].c)));
    EACH (v, PATCH_VECTORS)
        escaped[v] = group[v].alive;

    const int all = count_alive(group, PATCH_VECTORS);
    const uint32_t most = frame->limit < PATCH_STEPS ? frame->limit : PATCH_STEPS;
    bool careful = must_test_every_step(frame, group, PATCH_VECTORS);
    uint32_t run = careful || !all ? 0 : take_head_start(formula, w, group);
    uint32_t all_survived = run;
    int alive = all;
    for (int step = 0; step < PATCH_TESTED_STEPS && alive && run < most; step++) {
        EACH (v, PATCH_VECTORS)
            tested_step(formula, &group[v], radius2);
        alive = count_alive(group, PATCH_VECTORS);
        run++;
        all_survived += alive == all;
    }
    w->all_escaped = all && !alive;

    if (alive) {
        EACH (v, PATCH_VECTORS)
            leapt[v] = group[v].alive;
        while (!careful && alive > all / 3 && run + PATCH_LEAP <= most) {
            leap(formula, group, PATCH_VECTORS, PATCH_LEAP);
            EACH (v, PATCH_VECTORS)
                test_leap(&group[v], radius2, PATCH_LEAP);
            alive = count_alive(group, PATCH_VECTORS);
            run += PATCH_LEAP;
            all_survived += alive == all ? PATCH_LEAP : 0;
        }
        if (alive && run < frame->limit)
            push_patch(w, group);
        EACH (v, PATCH_VECTORS) {
            escaped[v] = m_and(escaped[v], m_not(group[v].alive));
            group[v].alive = m_and(leapt[v], m_not(group[v].alive));
            group[v].z = group[v].good;
        }
        if (alive < all)
            _Pragma("GCC unroll 1") for (int step = 0; step < PATCH_LEAP; step++)
                EACH (v, PATCH_VECTORS) tested_step(formula, &group[v], radius2);
    }
    store_patch(w, group, escaped);
    w->all_survived = all_survived;
    w->steps += (uint64_t)run * all;
    return run + PATCH_LEAP;
}

/* Later stages go first, which keeps the pools within a group or two, and in the first cache. */
INLINE bool run_slice(enum formula formula, struct wavefront *w)
{
    for (uint32_t work = 0; work < SLICE_STEPS;) {
        int live = w->live.size;
        bool patches_left = w->row < w->block.height;
        if (w->ending.size >= ENDING_VECTORS * LANES || (!patches_left && !live)) {
            if (!w->ending.size)
                return true;
            run_ending(formula, w);
        } else if (patches_left && live < LIVE_VECTORS * LANES) {
            work += run_patch(formula, w);
        } else if (live > TAIL_VECTORS * LANES) {
            int enough = patches_left ? LIVE_VECTORS * LANES * 2 / 3 : TAIL_VECTORS * LANES;
            work += run_live(formula, w, LIVE_VECTORS, enough);
        } else {
            work += run_live(formula, w, TAIL_VECTORS, 0);
        }
    }
    return false;
}

static void begin(void *state, const void *frame, const struct block *block)
{
    struct wavefront *w = state;
    *w = (struct wavefront){.frame = *(const frame_t *)frame, .block = *block};
}

static bool advance(void *state, uint64_t *steps)
{
    struct wavefront *w = state;
    w->steps = 0;
    bool done = w->frame.formula == FORMULA_MANDELBROT     ? run_slice(FORMULA_MANDELBROT, w)
                : w->frame.formula == FORMULA_BURNING_SHIP ? run_slice(FORMULA_BURNING_SHIP, w)
                                                           : run_slice(FORMULA_TRICORN, w);
    *steps += w->steps;
    return done;
}

const struct wavefront_kernel VARIANT(wavefront_kernel) = {begin, advance};
