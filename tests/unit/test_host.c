/* The pool's size follows the affinity and the cgroup's quota, and memory follows its limit. */
#include <math.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/cpu/host.h"
#include "render/util.h"
#include "tests/support/harness.h"

/* A path, and its text or NULL for a folder, in the forms of the kernel's cgroup documentation. */
static const char *const tree[][2] = {
    {"v2", "0::/pod/app\n"},
    {"v1", "5:memory:/job\n4:cpuset:/other\n3:cpu,cpuacct:/not/mounted/here\n"},
    {"unlimited", "0::/\n"},
    {"cpu.max", "max 100000\n"},
    {"pod", NULL},
    {"pod/cpu.max", "250000 100000\n"},
    {"pod/app", NULL},
    {"pod/app/cpu.max", "400000 100000\n"},
    {"pod/memory.max", "536870912\n"},
    {"pod/app/memory.max", "max\n"},
    {"v1-unlimited", "5:memory:/\n"},
    {"memory", NULL},
    {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
    {"memory/job", NULL},
    {"memory/job/memory.limit_in_bytes", "1073741824\n"},
    {"cpu", NULL},
    {"cpu/cpu.cfs_quota_us", "75000\n"},
    {"cpu/cpu.cfs_period_us", "50000\n"},
};

static void the_tightest_quota_counts(void **state)
{
    (void)state;
    char root[] = "/tmp/fractile-cgroup-XXXXXX";
    assert_int_equal(chdir(mkdtemp(root)), 0);
    for (size_t i = 0; i < COUNT_OF(tree); i++) {
        FILE *file = tree[i][1] ? fopen(tree[i][0], "w") : NULL;
        assert_true(file ? fputs(tree[i][1], file) >= 0 && fclose(file) == 0
                         : mkdir(tree[i][0], 0700) == 0);
    }
    assert_true(cgroup_cores("v2", root) == 2.5);
    assert_true(cgroup_cores("v1", root) == 1.5);
    assert_true(isinf(cgroup_cores("unlimited", root)));
    assert_true(isinf(cgroup_cores("missing", root)));
    assert_true(cgroup_memory("v2", root) == 0x1p29);
    assert_true(cgroup_memory("v1", root) == 0x1p30);
    assert_true(isinf(cgroup_memory("unlimited", root)));
    assert_true(isinf(cgroup_memory("v1-unlimited", root)));
    for (size_t i = COUNT_OF(tree); i-- > 0;)
        remove(tree[i][0]);
    remove(root);
}

static void affinity_bounds_the_cores(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(cpu_cores(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_counts),
        cmocka_unit_test(affinity_bounds_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
