/* Waking a thread takes longer than a task does, so both sides spin. */
#include "render/crew.h"

#include <sched.h>
#include <stdbool.h>

#include "render/util.h"

enum { SPINS = 256 }; /* between offers of the core to another thread, which may be the awaited */
#define IDLE_MS 0.2

static _Thread_local struct crew *led;

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

void crew_begin(struct crew *crew)
{
    crew->wanted = 0;
    led = crew;
}

unsigned crew_end(struct crew *crew)
{
    led = NULL;
    return crew->wanted;
}

/* The leader sets no other task until this one has finished, so it is read after it is taken. */
static bool take_task(struct crew *crew)
{
    unsigned untaken = crew->untaken;
    do {
        if (untaken == 0)
            return false;
    } while (!atomic_compare_exchange_weak(&crew->untaken, &untaken, untaken - 1));
    crew->task(crew->context, untaken - 1);
    crew->finished++;
    return true;
}

void crew_share(crew_task *task, void *context, unsigned count)
{
    struct crew *crew = count > 1 ? led : NULL;
    if (crew)
        crew->wanted = MAX(crew->wanted, count - 1);
    if (!crew || crew->helpers == 0) {
        for (unsigned number = 0; number < count; number++)
            task(context, number);
        return;
    }
    crew->task = task;
    crew->context = context;
    atomic_store_explicit(&crew->finished, 0, memory_order_relaxed);
    atomic_store_explicit(&crew->untaken, count - 1, memory_order_release);
    task(context, count - 1);
    while (take_task(crew))
        continue;
    for (unsigned spins = 1; crew->finished < count - 1; spins++) {
        relax();
        if (spins % SPINS == 0)
            sched_yield();
    }
}

void crew_help(struct crew *crew, uint32_t budget_us)
{
    crew->helpers++;
    double now = now_ms(), end = now + budget_us / 1e3, busy = now;
    while (now < MIN(end, busy + IDLE_MS)) {
        bool taken = false;
        for (unsigned spins = 0; spins < SPINS && !(taken = take_task(crew)); spins++)
            relax();
        if (!taken)
            sched_yield();
        now = now_ms();
        busy = taken ? now : busy;
    }
    crew->helpers--;
}
