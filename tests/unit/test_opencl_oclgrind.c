/* Every kernel under oclgrind, a simulated device that reports bad addresses, races, reads of
 * memory that was never written, and misuse of the API. The program starts itself under it. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "render/opencl/transfer.h"
#include "tests/support/device.h"
#include "tests/support/device_views.h"

static void assert_nothing_reported(void)
{
    FILE *log = fopen(getenv("OCLGRIND_LOG"), "re");
    assert_non_null(log);
    char report[4096] = "";
    size_t size = fread(report, 1, sizeof report - 1, log);
    fclose(log);
    if (size)
        fail_msg("%s", report);
}

static void pictures_are_clean(void **state)
{
    (void)state;
    assert_non_null(strstr(test_device->name, "Oclgrind"));
    struct view view;
    for (size_t i = 0; device_view(i, &view); i++) {
        assert_same_bytes(&view, 10000);
        assert_nothing_reported();
    }
}

static void the_transfer_is_clean(void **state)
{
    (void)state;
    enum { VECTORS = 131 };
    static const float doubling[16] = {[0] = 2, [5] = 2, [10] = 2, [15] = 2};
    struct transfer *transfer;
    struct transfer_times times;
    double build_ms;
    struct error err;
    assert_int_equal(transfer_create(test_device, VECTORS, &transfer, &build_ms, &err), STATUS_OK);
    for (int i = 0; i < 4 * VECTORS; i++)
        transfer_input(transfer)[i] = (float)i;
    assert_int_equal(transfer_run(transfer, doubling, true, &times, &err), STATUS_OK);
    assert_true(transfer_output(transfer)[4 * VECTORS - 1] == 2 * (4 * VECTORS - 1));
    transfer_destroy(transfer);
    assert_nothing_reported();
}

int main(int argc, char **argv)
{
    (void)argc;
    if (!getenv("OCLGRIND_LOG")) {
        char log[] = "/tmp/fractile-oclgrind-XXXXXX";
        close(mkstemp(log));
        execlp("oclgrind", "oclgrind", "--check-api", "--data-races", "--uniform-writes",
               "--uninitialized", "--log", log, argv[0], NULL);
        perror("oclgrind");
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_are_clean),
        cmocka_unit_test(the_transfer_is_clean),
    };
    int failed = cmocka_run_group_tests(tests, open_test_engines, close_test_engines);
    unlink(getenv("OCLGRIND_LOG"));
    return failed;
}
