/* A step near a critical point, a dip, is linear for few samples, and spoils any segment that it is
 * in. So segments are joined across the deepest dips last. Between dips they are joined in pairs.
 */
#include "render/deep/program/segments.h"

#include "render/deep/program/matrix.h"

enum {
    SHORTEST = 8,       /* steps, between dips */
    FIRST_DIP_LOG2 = 3, /* a dip is within 2^-(2^this) of an anchor */
    RANKS_PER_GRADE = 32,
    LAST_RANK = DIP_GRADES * RANKS_PER_GRADE,
};
_Static_assert((int)LAST_RANK <= (int)SEGMENT_MAX_NESTING, "ranks fall with each nesting");

struct table_number table_number_of(struct ext value)
{
    struct table_number number = {0};
    number.value = ext_to_table(value, &number.exponent);
    return number;
}

static struct linear_run joined(const struct joiner *joiner, struct linear_run first,
                                struct linear_run second)
{
    struct linear_run run = {.start = first.start, .end = second.end};
    struct ext drift = ext_mul(matrix_most(first.b), joiner->reach), stretch = matrix_most(first.a);
    if (first.radius.mantissa == 0 || !ext_less(drift, second.radius))
        return run;
    run.a = matrix_mul(second.a, first.a);
    run.b = matrix_add(matrix_mul(second.a, first.b), second.b);
    struct ext left = ext_add(second.radius, ext_scale(drift, -1));
    run.radius =
        stretch.mantissa == 0 ? first.radius : ext_min(first.radius, ext_div(left, stretch));
    return run;
}

static enum status keep(struct joiner *joiner, const struct linear_run *run, struct error *err)
{
    if (run->end - run->start < 2 || !ext_less(joiner->least_radius, run->radius))
        return STATUS_OK;
    struct program_row *row = (struct program_row *)joiner->rows->bytes.data + run->start;
    struct program_segment segment = {
        .radius = table_number_of(run->radius), .end = run->end, .finer = row->segment};
    matrix_to_table(run->a, segment.a, &segment.a_exponent);
    matrix_to_table(run->b, segment.b, &segment.b_exponent);
    TRY(array_append(joiner->segments, &segment, sizeof segment, err));
    row->segment = joiner->segments->count - 1;
    return STATUS_OK;
}

/* Ends the last part at a boundary of this rank. */
static enum status join_below(struct joiner *joiner, uint32_t rank, struct error *err)
{
    if (!joiner->depth)
        return STATUS_OK;
    struct ranked_run *last = &joiner->parts[joiner->depth - 1];
    TRY(keep(joiner, &last->run, err));
    for (; joiner->depth > 1 && last->rank < rank; joiner->depth--, last--) {
        last[-1].run = joined(joiner, last[-1].run, last->run);
        TRY(keep(joiner, &last[-1].run, err));
    }
    return STATUS_OK;
}

/* 0 for no dip, and one more each time that the distance is squared. */
static uint32_t grade_of(struct ext distance)
{
    long halvings = MAX(1, -ext_log2(distance));
    return (uint32_t)MAX(0, MIN(ilogb((double)halvings) - FIRST_DIP_LOG2 + 1, DIP_GRADES - 1));
}

/* Boundaries of one grade are ranked like the marks on a ruler. */
static uint32_t next_rank(struct joiner *joiner, uint32_t grade)
{
    memset(joiner->ends, 0, grade * sizeof *joiner->ends);
    return grade * RANKS_PER_GRADE + (uint32_t)__builtin_ctz(++joiner->ends[grade]);
}

enum status joiner_add(struct joiner *joiner, struct linear_run step, struct ext distance,
                       struct error *err)
{
    uint32_t grade = grade_of(distance), boundary = MAX(grade, joiner->grade);
    joiner->grade = grade;
    if (joiner->depth && boundary == 0) {
        struct linear_run *last = &joiner->parts[joiner->depth - 1].run;
        if (last->end - last->start < SHORTEST) {
            *last = joined(joiner, *last, step);
            return STATUS_OK;
        }
    }
    uint32_t rank = next_rank(joiner, boundary);
    TRY(join_below(joiner, rank, err));
    joiner->parts[joiner->depth++] = (struct ranked_run){step, rank};
    return STATUS_OK;
}

enum status joiner_finish(struct joiner *joiner, struct error *err)
{
    TRY(join_below(joiner, LAST_RANK, err));
    joiner->depth = joiner->grade = 0;
    memset(joiner->ends, 0, sizeof joiner->ends);
    return STATUS_OK;
}
