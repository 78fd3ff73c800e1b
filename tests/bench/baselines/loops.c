#include "tests/bench/baselines/loops.h"

#include "kernels/step.h"

static scalar row_im(const struct frame_f64 *frame, int row)
{
    return (scalar)(frame->im + (frame->rows - 2 * row - 1) * frame->im_v);
}

static scalar first_re(const struct frame_f64 *frame)
{
    return (scalar)(frame->re + (1 - frame->columns) * frame->re_u);
}

static void textbook(const struct frame_f64 *frame, uint32_t *counts)
{
    const struct frame_f64 f = *frame;
    for (int row = 0; row < f.rows; row++) {
        for (int column = 0; column < f.columns; column++) {
            scalar re = first_re(&f) + (scalar)column * (scalar)(2 * f.re_u);
            scalar im = row_im(&f, row);
            scalar x = 0, y = 0;
            uint32_t count = 0;
            for (; count < f.limit && x * x + y * y <= (scalar)f.radius2; count++) {
                scalar next_x = x * x - y * y + re;
                y = 2 * x * y + im;
                x = next_x;
            }
            *counts++ = x * x + y * y <= (scalar)f.radius2 ? 0 : count;
        }
    }
}

static void one_vector(const struct frame_f64 *frame, uint32_t *counts)
{
    const struct frame_f64 f = *frame;
    real radius2 = r_splat((scalar)f.radius2);
    for (int row = 0; row < f.rows; row++) {
        for (int column = 0; column < f.columns; column += LANES, counts += LANES) {
            struct point c = {first_re(&f) + (r_iota() + (scalar)column) * (scalar)(2 * f.re_u),
                              r_splat(row_im(&f, row))};
            struct point z = {r_splat(0), r_splat(0)};
            word count = w_splat(0);
            mask within = point_within(z, radius2);
            for (uint32_t step = 0; step < f.limit && m_any(within); step++) {
                z = formula_step(FOLD_NONE, z, c);
                count = w_count(count, within);
                within = point_within(z, radius2);
            }
            w_store_counts(counts, w_select(within, w_splat(0), count));
        }
    }
}

const struct loops VARIANT(loops) = {textbook, one_vector};
