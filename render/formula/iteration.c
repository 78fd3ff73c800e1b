#include "render/formula/iteration.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "render/formula/ir/arithmetic.h"
#include "render/formula/ir/condition.h"
#include "render/formula/ir/derivative.h"
#include "render/util.h"

struct builder {
    const struct iteration_params *params;
    unsigned parts;
    ref results[PART_COUNT];
    struct ir ir;
};

static unsigned parts_for(const struct iteration_params *params)
{
    unsigned parts = CARRIES_Z;
    if (params->channels & CHANNELS_GRADIENT)
        parts |= CARRIES_BY_RE | (params->holomorphic ? 0 : CARRIES_BY_IM);
    if (params->stop)
        parts |= CARRIES_STOPS | (params->channels & CHANNELS_FRACTION ? CARRIES_SIDES : 0);
    return parts;
}

static void set_pair(ref *pair, struct number number)
{
    pair[0] = number.re;
    pair[1] = number.im;
}

/* The derivative of z that begins at this part. `stepping`: z itself has one already. */
static struct number derive(struct builder *builder, struct number z, enum part part, bool stepping)
{
    ref seeds[INPUT_COUNT];
    for (size_t i = 0; i < INPUT_COUNT; i++)
        seeds[i] = ABSENT;
    size_t sample = builder->params->julia ? INPUT_Z_RE : INPUT_C_RE;
    seeds[sample + (part == PART_BY_IM_X)] = ir_constant(&builder->ir, 1);
    for (unsigned k = 0; stepping && k < PARTS_COMPLEX; k++) {
        seeds[INPUT_Z_RE + k] = input_of_part(part + k);
        seeds[INPUT_PREVIOUS + k] = INPUT_PREVIOUS + part + k;
    }
    return differentiate(&builder->ir, z, seeds);
}

/* Without the sample added at each step, an attracted orbit's derivative would dwindle into
 * denormals, on which a CPU is a hundred times slower. */
static struct number keep_normal(struct builder *builder, struct number z, struct number derivative)
{
    struct ir *ir = &builder->ir;
    if (!builder->params->julia && (ir->values[z.re].reads | ir->values[z.im].reads) & READS_C)
        return derivative;
    ref tiny = ir_constant(ir, builder->params->real_bits == 32 ? 0x1p-80 : 0x1p-600);
    return build_sum(ir, derivative, (struct number){tiny, tiny});
}

static void set_z(struct builder *builder, struct number z, bool stepping)
{
    set_pair(builder->results, z);
    for (enum part part = PART_BY_RE_X; part <= PART_BY_IM_X; part += PARTS_COMPLEX) {
        if (!(builder->parts & 1 << part))
            continue;
        struct number derivative = derive(builder, z, part, stepping);
        set_pair(&builder->results[part],
                 stepping ? keep_normal(builder, z, derivative) : derivative);
    }
}

static void build_start(struct builder *builder)
{
    struct number z = {INPUT_Z_RE, INPUT_Z_IM};
    ir_init(&builder->ir);
    if (builder->params->start)
        z = program_inline(builder->params->start, &builder->ir, z, z);
    set_z(builder, z, false);
    builder->results[PART_LOW] = builder->results[PART_HIGH] = ir_constant(&builder->ir, NAN);
    builder->results[PART_STOPS] = ABSENT;
}

static void build_step(struct builder *builder)
{
    const struct iteration_params *params = builder->params;
    struct ir *ir = &builder->ir;
    struct number z = {INPUT_Z_RE, INPUT_Z_IM}, previous = {INPUT_PREVIOUS, INPUT_PREVIOUS + 1};
    ir_init(ir);
    struct number next = program_inline(params->step, ir, z, previous);
    set_z(builder, next, true);
    if (params->stop)
        builder->results[PART_STOPS] = program_inline(params->stop, ir, next, z).re;
    if (builder->parts & CARRIES_SIDES) {
        struct sides sides = condition_sides(ir, builder->results[PART_STOPS]);
        builder->results[PART_LOW] = sides.low;
        builder->results[PART_HIGH] = sides.high;
    }
}

static enum status translate(struct builder *builder, enum purpose purpose, struct executable *code,
                             struct error *err)
{
    ref carried[PART_COUNT];
    struct translation translation = {
        .purpose = purpose, .ir = &builder->ir, .results = carried, .parts = builder->parts};
    for (enum part part = 0; part < PART_COUNT; part++)
        if (builder->parts & 1 << part)
            carried[translation.result_count++] = builder->results[part];
    return executable_translate(&translation, code, err);
}

static enum status build(struct builder *builder, struct iteration *iteration, struct error *err)
{
    build_start(builder);
    TRY(translate(builder, PURPOSE_START, &iteration->start, err));
    build_step(builder);
    TRY(translate(builder, PURPOSE_FORMULA, &iteration->step, err));
    iteration->code = (struct orbit_code){.start = &iteration->start.routine,
                                          .step = &iteration->step.routine,
                                          .parts = builder->parts};
    char *opencl = NULL;
    if (asprintf(&opencl, "%s%s", iteration->start.opencl, iteration->step.opencl) < 0)
        return fail_memory(err);
    iteration->opencl = opencl;
    return STATUS_OK;
}

enum status iteration_create(const struct iteration_params *params, struct iteration **out,
                             struct error *err)
{
    struct iteration *iteration = calloc(1, sizeof *iteration);
    struct builder *builder = malloc(sizeof *builder);
    if (builder) {
        builder->params = params;
        builder->parts = parts_for(params);
    }
    enum status status = iteration && builder ? build(builder, iteration, err) : fail_memory(err);
    free(builder);
    if (status == STATUS_OK)
        *out = iteration;
    else
        iteration_free(iteration);
    return status;
}

void iteration_free(struct iteration *iteration)
{
    if (!iteration)
        return;
    executable_clear(&iteration->start);
    executable_clear(&iteration->step);
    free(iteration->opencl);
    free(iteration);
}
