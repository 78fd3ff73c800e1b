/* Who runs in a race. */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/race.h"

static bool was_named(const struct benchmark *benchmark, const char *name)
{
    for (const char *const *engine = benchmark->engines; *engine; engine++)
        if (strcasecmp(*engine, name) == 0)
            return true;
    return false;
}

static void enter(struct runners *runners, struct runner runner)
{
    runners->each[runners->count++] = runner;
    runners->shown += runner.shown;
}

enum status runners_choose(const struct benchmark *benchmark, enum lineup lineup,
                           struct runners *runners, struct error *err)
{
    bool usual = !benchmark->engines[0];
    bool devices[MAX_ENGINES] = {0};
    for (const char *const *name = benchmark->engines; *name; name++) {
        size_t index;
        TRY(manager_find_engine(benchmark->manager, *name, &index, err));
        devices[index] = true;
    }
    unsigned pool = manager_engine(benchmark->manager, 0)->workers;
    unsigned cores = MIN(benchmark->request.threads ?: pool, pool);
    *runners = (struct runners){.each = calloc(cores + MAX_ENGINES + 3, sizeof *runners->each)};
    if (!runners->each)
        return fail_memory(err);

    enter(runners, (struct runner){"single", 1, .shown = usual || was_named(benchmark, "single")});
    bool cpu = usual || was_named(benchmark, "cpu");
    if (lineup == LINEUP_RIVALS)
        enter(runners, (struct runner){"cpu", cores, .shown = cpu});
    else if (cpu)
        for (unsigned threads = MIN(2, cores); threads <= cores; threads++)
            enter(runners, (struct runner){"cpu", threads, .shown = true});

    const struct engine *engine;
    for (size_t i = 1; (engine = manager_engine(benchmark->manager, i)); i++)
        if (usual || devices[i])
            enter(runners, (struct runner){engine->id, .device = i, .shown = true});

    static const char *const blends[] = {"all", "auto"};
    for (size_t i = 0; i < COUNT_OF(blends); i++)
        if ((usual && lineup == LINEUP_SCALING) || was_named(benchmark, blends[i]))
            enter(runners, (struct runner){blends[i], .shown = true});
    return STATUS_OK;
}
