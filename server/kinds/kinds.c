#include "server/kinds/kinds.h"

#include <string.h>

#include "render/util.h"

/* Those that can have a record, and so can be jobs. */
static const struct run_kind *const kinds[] = {
    &benchmark_kind, &compare_kind, &video_kind, &find_kind, &pyramid_kind,
};

const struct run_kind *run_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return strcmp(name, render_kind.name) == 0 ? &render_kind : NULL;
}

const char *run_kind_name(size_t index)
{
    static const char *const pictures[] = {KIND_RENDER, KIND_TILE};
    if (index < COUNT_OF(pictures))
        return pictures[index];
    index -= COUNT_OF(pictures);
    return index < COUNT_OF(kinds) ? kinds[index]->name : NULL;
}
