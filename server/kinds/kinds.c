#include "server/kinds/kinds.h"

#include "render/util.h"

/* Those that can have a record. */
static const struct run_kind *const kinds[] = {
    &benchmark_kind,
    &compare_kind,
    &video_kind,
    &find_kind,
};

const char *run_kind_name(size_t index)
{
    static const char *const pictures[] = {KIND_RENDER, KIND_TILE};
    if (index < COUNT_OF(pictures))
        return pictures[index];
    index -= COUNT_OF(pictures);
    return index < COUNT_OF(kinds) ? kinds[index]->name : NULL;
}
