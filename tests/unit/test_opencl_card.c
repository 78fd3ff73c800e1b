/* The path that a graphics card takes, from the manager down: a queue for each task, bands of many
 * strips, and a reset by the driver. Three calls are intercepted to dress the runtime as a card. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include <CL/cl.h>

#include "render/manager/manager.h"
#include "render/util.h"
#include "tests/support/device.h"
#include "tests/support/output.h"
#include "tests/support/random_view.h"

#define RUNTIME(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

enum { COMPUTE_UNITS = 8, PATIENCE_MS = 120000 };

static struct {
    pthread_mutex_t lock;
    cl_event last_launch;
    cl_context lost; /* retained, so that no later one has its address */
    atomic_int launches_until_reset;
    atomic_bool unplugged;
} card = {.lock = PTHREAD_MUTEX_INITIALIZER};

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    cl_int code = RUNTIME(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                           param_value_size_ret);
    if (param_value && param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    if (param_value && param_name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)param_value = COMPUTE_UNITS;
    return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret)
{
    *errcode_ret = CL_DEVICE_NOT_AVAILABLE;
    return card.unplugged ? NULL
                          : RUNTIME(clCreateContext)(properties, num_devices, devices, pfn_notify,
                                                     user_data, errcode_ret);
}

/* Kernels take turns, since PoCL 3.1 can abort if they overlap. Copies run beside them. */
cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    cl_context context;
    clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL);
    pthread_mutex_lock(&card.lock);
    if (card.launches_until_reset > 0 && --card.launches_until_reset == 0)
        clRetainContext(card.lost = context);
    if (card.last_launch) {
        clWaitForEvents(1, &card.last_launch);
        clReleaseEvent(card.last_launch);
        card.last_launch = NULL;
    }
    cl_int code = context == card.lost
                      ? CL_OUT_OF_RESOURCES
                      : RUNTIME(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim,
                                                        global_work_offset, global_work_size,
                                                        local_work_size, num_events_in_wait_list,
                                                        event_wait_list, &card.last_launch);
    if (code == CL_SUCCESS && event)
        clRetainEvent(*event = card.last_launch);
    pthread_mutex_unlock(&card.lock);
    return code;
}

static struct manager *manager;

static int open_manager(void **state)
{
    (void)state;
    struct error err;
    use_pocl();
    return (int)manager_create(&(struct manager_options){.threads = 3}, &manager, &err);
}

static int close_manager(void **state)
{
    (void)state;
    manager_destroy(manager);
    return 0;
}

/* The job gives the pool's output, and deflates a PNG in as many strips. Releases it. */
static struct job_report assert_as_on_cpu(struct job *job, const struct view *view,
                                          const struct encoder *encoder)
{
    struct job *reference =
        must_submit(manager, view, (struct job_params){.engine = "cpu", .encoder = encoder});
    struct job_output wanted = read_output(reference, encoder), got = read_output(job, encoder);
    assert_int_equal(got.bytes.size, wanted.bytes.size);
    assert_int_equal(memcmp(got.bytes.data, wanted.bytes.data, got.bytes.size), 0);
    if (encoder == &png_encoder)
        assert_int_equal(got.chunks, wanted.chunks);
    struct job_report expected, report;
    job_report(reference, &expected);
    job_report(job, &report);
    assert_int_equal(report.iterations_total, expected.iterations_total);
    free(wanted.bytes.data);
    free(got.bytes.data);
    job_release(reference);
    job_release(job);
    return report;
}

static struct view poster(void)
{
    struct view view = view_defaults;
    view.width = 1201;
    view.height = 1003;
    view.iterations = 40;
    return view;
}

/* More jobs than the card has tasks under way, so that they wait for workspaces and reuse them. */
static void posters_and_tiles_share_the_card(void **state)
{
    (void)state;
    enum { JOBS = 24 };
    struct view views[JOBS];
    struct job *jobs[JOBS];
    uint64_t seed = 4;
    for (int i = 0; i < JOBS; i++) {
        views[i] = poster();
        bool tile = i >= 4;
        if (tile) {
            views[i].width = 1 + random_below(&seed, 200);
            views[i].height = 1 + random_below(&seed, 200);
            views[i].samples = 1 + random_below(&seed, 2);
        }
        jobs[i] = must_submit(manager, &views[i],
                              (struct job_params){.engine = i == 3 ? "all" : "gpu",
                                                  .encoder = encoders[i % 3],
                                                  .stream = i % 2,
                                                  .urgent = tile});
    }
    for (int i = 0; i < JOBS; i++)
        assert_as_on_cpu(jobs[i], &views[i], encoders[i % 3]);
}

static enum job_state try_on_card(struct error *why)
{
    struct view view = poster();
    struct job *job =
        must_submit(manager, &view, (struct job_params){.engine = "gpu", .encoder = &json_encoder});
    struct job_report report;
    assert_true(job_wait(job, PATIENCE_MS));
    job_report(job, &report);
    job_release(job);
    *why = report.error;
    return report.state;
}

static void the_card_works_again_after_a_reset(void **state)
{
    (void)state;
    struct view view = poster();
    struct error why;
    assert_int_equal(try_on_card(&why), JOB_DONE);
    card.launches_until_reset = 4;
    assert_int_equal(try_on_card(&why), JOB_FAILED);
    assert_non_null(strstr(why.detail, "was reset"));
    assert_as_on_cpu(must_submit(manager, &view, (struct job_params){.engine = "gpu"}), &view,
                     &png_encoder);
}

static void a_card_that_is_away_is_opened_once_it_returns(void **state)
{
    (void)state;
    struct view view = poster();
    struct error why;
    card.unplugged = true;
    card.launches_until_reset = 1;
    assert_int_equal(try_on_card(&why), JOB_FAILED);
    struct job *shared = must_submit(manager, &view, (struct job_params){.engine = "all"});
    assert_non_null(
        strstr(assert_as_on_cpu(shared, &view, &png_encoder).reason, "open the device"));

    card.unplugged = false;
    for (double start = now_ms(); try_on_card(&why) != JOB_DONE; usleep(20000))
        assert_true(now_ms() - start < PATIENCE_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(posters_and_tiles_share_the_card),
        cmocka_unit_test(the_card_works_again_after_a_reset),
        cmocka_unit_test(a_card_that_is_away_is_opened_once_it_returns),
    };
    return cmocka_run_group_tests(tests, open_manager, close_manager);
}
