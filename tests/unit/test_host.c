/* The pool's size follows the affinity and the cgroup's quota, and memory follows its limit. */
#include <math.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/cpu/host.h"
#include "render/util.h"
#include "tests/support/harness.h"

/* A path, and its text or NULL for a folder, in the forms of the kernel's documentation. */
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
    {"network", NULL},
    {"network/0", NULL},
    {"network/0/class", "0x020000\n"},
    {"network/0/device", "0x1017\n"},
    {"h100", NULL},
    {"h100/0", NULL},
    {"h100/0/class", "0x030200\n"},
    {"h100/0/device", "0x2330\n"},
    {"a100", NULL},
    {"a100/0", NULL},
    {"a100/0/class", "0x030200\n"},
    {"a100/0/device", "0x20b0\n"},
};

static char root[] = "/tmp/fractile-host-XXXXXX";

static int make_tree(void **state)
{
    (void)state;
    assert_int_equal(chdir(mkdtemp(root)), 0);
    for (size_t i = 0; i < COUNT_OF(tree); i++) {
        FILE *file = tree[i][1] ? fopen(tree[i][0], "w") : NULL;
        assert_true(file ? fputs(tree[i][1], file) >= 0 && fclose(file) == 0
                         : mkdir(tree[i][0], 0700) == 0);
    }
    return 0;
}

static int remove_tree(void **state)
{
    (void)state;
    for (size_t i = COUNT_OF(tree); i-- > 0;)
        remove(tree[i][0]);
    return remove(root);
}

static void the_tightest_quota_counts(void **state)
{
    (void)state;
    assert_true(cgroup_cores("v2", root) == 2.5);
    assert_true(cgroup_cores("v1", root) == 1.5);
    assert_true(isinf(cgroup_cores("unlimited", root)));
    assert_true(isinf(cgroup_cores("missing", root)));
    assert_true(cgroup_memory("v2", root) == 0x1p29);
    assert_true(cgroup_memory("v1", root) == 0x1p30);
    assert_true(isinf(cgroup_memory("unlimited", root)));
    assert_true(isinf(cgroup_memory("v1-unlimited", root)));
}

static void the_fingerprint_tells_cards_apart_and_ignores_other_devices(void **state)
{
    (void)state;
    assert_int_equal(hardware_fingerprint("network"), hardware_fingerprint("missing"));
    assert_int_not_equal(hardware_fingerprint("h100"), hardware_fingerprint("missing"));
    assert_int_not_equal(hardware_fingerprint("h100"), hardware_fingerprint("a100"));
}

static void affinity_bounds_the_cores(void **state)
{
    (void)state;
    uint64_t fingerprint = hardware_fingerprint(PCI_DEVICES);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(cpu_cores(), 1);
    assert_int_equal(hardware_fingerprint(PCI_DEVICES), fingerprint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_counts),
        cmocka_unit_test(the_fingerprint_tells_cards_apart_and_ignores_other_devices),
        cmocka_unit_test(affinity_bounds_the_cores),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
