#include "render/opencl/program/programs.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "render/opencl/program/compiler.h"
#include "render/opencl/task/launch.h"
#include "render/util.h"

enum { MAX_PROGRAMS = 64, MAX_QUEUED = 16 };

enum stage { STAGE_EMPTY, STAGE_QUEUED, STAGE_BUILDING, STAGE_BUILT, STAGE_FAILED };

struct entry {
    struct program program; /* while queued, still the one that it replaces */
    enum stage stage;
    XXH128_hash_t key;
    char *source;
    const char *options;

    unsigned users;
    double asked_ms;
    struct error error;
};

struct programs {
    const struct context *context;
    cl_command_queue queue; /* the builder's */
    pthread_t builder;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    /* Entry 0 has the base recipe, and is built before any other. */
    struct entry entries[1 + MAX_PROGRAMS];
    struct recipe base_recipe;
    struct flaws flaws; /* once the base is built */
};

/* A builder counts itself and then reads the flag. programs_stop_building() does the reverse. */
static _Atomic unsigned builds_under_way;
static _Atomic bool building_stopped;

/* ---- The builder ---- */

/* A driver may block this while it compiles, so only the builder does it, without the lock. */
static void release_handles(struct program *program)
{
    if (program->kernel)
        clReleaseKernel(program->kernel);
    if (program->handle)
        clReleaseProgram(program->handle);
    *program = (struct program){0};
}

static enum status make_program(struct programs *programs, struct entry *entry)
{
    struct program *program = &entry->program;
    struct error *err = &entry->error;
    struct compilation compilation = {programs->context, entry->source, entry->options};
    release_handles(program);
    TRY(compile(&compilation, &program->handle, err));
    if (entry == programs->entries)
        TRY(flaws_find(programs->context, programs->queue, program->handle, &programs->flaws, err));
    return launch_warm_up(programs->context->handle, programs->queue, program->handle,
                          &program->kernel, err);
}

/* Comes and leaves with the lock held. */
static void build(struct programs *programs, struct entry *entry)
{
    entry->stage = STAGE_BUILDING;
    entry->users++;
    pthread_mutex_unlock(&programs->lock);

    double start = now_ms();
    enum status status = make_program(programs, entry);

    pthread_mutex_lock(&programs->lock);
    entry->stage = status == STATUS_OK ? STAGE_BUILT : STAGE_FAILED;
    entry->program.build_ms = now_ms() - start;
    entry->users--;
}

static bool try_build(struct programs *programs, struct entry *entry)
{
    builds_under_way++;
    bool allowed = !building_stopped;
    if (allowed)
        build(programs, entry);
    builds_under_way--;
    return allowed;
}

bool programs_stop_building(void)
{
    building_stopped = true;
    return builds_under_way == 0;
}

/* The one asked for last, since whoever asked long ago may have left. */
static struct entry *next_to_build(struct programs *programs)
{
    struct entry *base = programs->entries, *latest = NULL;
    if (base->stage != STAGE_BUILT)
        return base->stage == STAGE_QUEUED ? base : NULL;
    for (struct entry *entry = base + 1; entry <= base + MAX_PROGRAMS; entry++)
        if (entry->stage == STAGE_QUEUED && (!latest || entry->asked_ms > latest->asked_ms))
            latest = entry;
    return latest;
}

static void *run_builder(void *argument)
{
    /* LLVM gives the thread that compiles a signal stack from the heap, which AddressSanitizer
     * would try to unmap when the thread ends. */
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);

    struct programs *programs = argument;
    pthread_mutex_lock(&programs->lock);
    while (!programs->stopping) {
        struct entry *unbuilt = next_to_build(programs);
        if (!unbuilt || !try_build(programs, unbuilt))
            pthread_cond_wait(&programs->changed, &programs->lock);
    }
    pthread_mutex_unlock(&programs->lock);
    sigaltstack(&signal_stack, NULL);
    return NULL;
}

/* ---- The cache, whose static functions need the lock ---- */

/* The entry with this key, or else the one to replace with it, or NULL if all are in use. A flood
 * of requests replaces its own, and leaves what is built alone. */
static struct entry *place_for(struct programs *programs, XXH128_hash_t key)
{
    struct entry *stalest = NULL, *stalest_queued = NULL;
    size_t queued = 0;
    for (size_t i = 1; i <= MAX_PROGRAMS; i++) {
        struct entry *entry = &programs->entries[i];
        if (entry->stage != STAGE_EMPTY && XXH128_isEqual(entry->key, key))
            return entry;
        struct entry **best = entry->stage == STAGE_QUEUED ? &stalest_queued : &stalest;
        queued += entry->stage == STAGE_QUEUED;
        if (!entry->users && (!*best || entry->asked_ms < (*best)->asked_ms))
            *best = entry;
    }
    return queued >= MAX_QUEUED ? stalest_queued : stalest;
}

/* Queues the recipe in this entry unless it is there, and says how far it has got. */
static enum status request(struct programs *programs, struct entry *entry,
                           const struct recipe *recipe, XXH128_hash_t key, struct error *err)
{
    if (entry->stage == STAGE_EMPTY || !XXH128_isEqual(entry->key, key)) {
        char *source;
        TRY(recipe_source(recipe, &source, err));
        free(entry->source);
        entry->source = source;
        entry->options = recipe_options(recipe);
        entry->key = key;
        entry->stage = STAGE_QUEUED;
        pthread_cond_signal(&programs->changed);
    }
    entry->asked_ms = now_ms();
    if (entry->stage != STAGE_FAILED)
        return entry->stage == STAGE_BUILT ? STATUS_OK : STATUS_WAIT;
    *err = entry->error;
    return err->status;
}

static enum status request_base(struct programs *programs, struct error *err)
{
    return request(programs, programs->entries, &programs->base_recipe, (XXH128_hash_t){0}, err);
}

static enum status get(struct programs *programs, const struct recipe *recipe, struct program **out,
                       struct error *err)
{
    const struct device *device = programs->context->device;
    if (recipe->code.real_bits == 64 && !device->engine.f64)
        return fail(err, STATUS_UNSUPPORTED, "engine",
                    "%s (%s) has no f64: use precision=f32 or another engine", device->engine.id,
                    device->engine.name);
    enum status base = request_base(programs, err);
    if (base != STATUS_OK && base != STATUS_WAIT)
        return base;
    TRY(flaws_allow(device, base == STATUS_OK ? programs->flaws : (struct flaws){0}, recipe, err));

    XXH128_hash_t key = recipe_key(recipe);
    struct entry *entry = place_for(programs, key);
    if (!entry)
        return STATUS_WAIT;
    TRY(request(programs, entry, recipe, key, err));
    entry->users++;
    *out = &entry->program;
    return STATUS_OK;
}

enum status programs_get(struct programs *programs, const struct recipe *recipe,
                         struct program **out, struct error *err)
{
    struct recipe fitted = *recipe;
    fitted.fma_division = programs->base_recipe.fma_division;
    pthread_mutex_lock(&programs->lock);
    enum status status = get(programs, &fitted, out, err);
    pthread_mutex_unlock(&programs->lock);
    return status;
}

enum status programs_flaws(struct programs *programs, struct flaws *out, struct error *err)
{
    pthread_mutex_lock(&programs->lock);
    enum status status = request_base(programs, err);
    if (status == STATUS_OK)
        *out = programs->flaws;
    pthread_mutex_unlock(&programs->lock);
    return status;
}

void programs_release(struct programs *programs, struct program *program)
{
    if (!program)
        return;
    pthread_mutex_lock(&programs->lock);
    ((struct entry *)program)->users--;
    pthread_mutex_unlock(&programs->lock);
}

cl_kernel programs_tally(const struct programs *programs)
{
    return programs->entries[0].program.kernel;
}

static void free_programs(struct programs *programs)
{
    for (size_t i = 0; i < COUNT_OF(programs->entries); i++) {
        release_handles(&programs->entries[i].program);
        free(programs->entries[i].source);
    }
    if (programs->queue)
        clReleaseCommandQueue(programs->queue);
    free(programs);
}

enum status programs_create(const struct context *context, struct programs **out, struct error *err)
{
    const struct device *device = context->device;
    struct programs *programs = malloc(sizeof *programs);
    if (!programs)
        return fail_memory(err);
    *programs = (struct programs){
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .base_recipe = base_recipe(device->engine.f64),
    };
    programs->base_recipe.fma_division = !device->exact_f32_division;
    enum status status = queue_create(context->handle, device->id, &programs->queue, err);
    if (status == STATUS_OK && pthread_create(&programs->builder, NULL, run_builder, programs))
        status = fail(err, STATUS_FAILED, NULL, "cannot start a thread to build OpenCL programs");
    if (status == STATUS_OK)
        *out = programs;
    else
        free_programs(programs);
    return status;
}

void programs_destroy(struct programs *programs)
{
    if (!programs)
        return;
    pthread_mutex_lock(&programs->lock);
    programs->stopping = true;
    pthread_cond_signal(&programs->changed);
    pthread_mutex_unlock(&programs->lock);
    pthread_join(programs->builder, NULL);
    free_programs(programs);
}
