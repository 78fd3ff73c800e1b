/* tests/unit/selftest_views.h: the self-test's cases, at a size that fills no work-group. */
#pragma once
#include "server/selftest/cases.h"
#include "tests/support/harness.h"

static inline void for_each_selftest_view(void (*visit)(const struct view *view))
{
    json_t *cases = selftest_cases(), *fields;
    const char *name;
    assert_true(json_object_size(cases) > 0);
    json_object_foreach(cases, name, fields)
    {
        struct plan *plan;
        struct error err;
        if (selftest_plan(fields, 3, 3, &plan, &err))
            fail_msg("%s: %s", name, err.detail);
        visit(&plan->view);
        plan_release(plan);
    }
    json_decref(cases);
}
