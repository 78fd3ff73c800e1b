/* render/crew.h: lets idle threads help with a job's preparation, whose tasks may last only
 * microseconds. One thread leads, and does every task that no helper takes, so it never waits for a
 * helper to come. No result may depend on who did a task. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

typedef void crew_task(void *context, unsigned number);

/* Zeroed, it is ready. */
struct crew {
    atomic_uint helpers, untaken, finished;
    crew_task *task;
    void *context;
    unsigned wanted;
};

/* This thread leads the crew between these calls. The second returns how many helpers could have
 * been of use. */
void crew_begin(struct crew *crew);
unsigned crew_end(struct crew *crew);

/* Does the tasks numbered below `count`, with the help of the crew that this thread leads, if any.
 */
void crew_share(crew_task *task, void *context, unsigned count);

/* Takes tasks for about so long, or until none has come for a while. */
void crew_help(struct crew *crew, uint32_t budget_us);
