/* The path that a graphics card takes, from the manager down: a queue for each task, bands of many
 * strips, and a reset by the driver. Some calls are intercepted to dress the runtime as a card. */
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

enum { COMPUTE_UNITS = 8, LARGE_COMPUTE_UNITS = 132, PATIENCE_MS = 120000 };

static struct {
    pthread_mutex_t lock;
    cl_event last_launch;
    cl_context lost; /* retained, so that no later one has its address */
    atomic_int launches_until_reset;
    atomic_bool unplugged;
    unsigned compute_units;

    atomic_int launches, commands, allocations; /* the launches are those of the iterating kernel */
    size_t first_items, last_items;             /* of those launches */
} card = {.lock = PTHREAD_MUTEX_INITIALIZER};

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    cl_int code = RUNTIME(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                           param_value_size_ret);
    if (param_value && param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    if (param_value && param_name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)param_value = card.compute_units;
    return code;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    card.allocations++;
    return RUNTIME(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    card.commands++;
    return RUNTIME(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                        num_events_in_wait_list, event_wait_list, event);
}

static void count_launch(cl_kernel kernel, const size_t *items)
{
    char name[32] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    card.commands++;
    if (strcmp(name, "iterate") != 0)
        return;
    card.last_items = items[0] * items[1];
    if (card.launches++ == 0)
        card.first_items = card.last_items;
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
    count_launch(kernel, global_work_size);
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

/* ---- A card as large as an H100 ---- */

enum { TILES = 40 };

struct burst {
    struct view views[TILES];
    struct job *jobs[TILES];
};

static void submit_burst(void *context)
{
    struct burst *burst = context;
    for (int i = 0; i < TILES; i++)
        burst->jobs[i] = must_submit(
            manager, &burst->views[i],
            (struct job_params){.engine = "gpu", .encoder = &rgba_encoder, .urgent = true});
}

/* An empty job on the pool, behind the others, shows that they have been set up. */
static void await_set_up(void)
{
    struct view view = view_defaults;
    view.width = view.height = view.iterations = 1;
    struct job *last = must_submit(manager, &view, (struct job_params){.engine = "cpu"});
    assert_true(job_wait(last, PATIENCE_MS));
    job_release(last);
}

/* The card takes no launch until all the tiles wait, so at most its two workers go ahead. */
static void run_burst(void)
{
    struct burst burst;
    for (uint32_t i = 0; i < TILES; i++) {
        struct view *view = &burst.views[i];
        *view = view_defaults;
        view->width = 8 * TILE_SIDE;
        view->height = 5 * TILE_SIDE;
        view->crop = (struct rect){i % 8 * TILE_SIDE, i / 8 * TILE_SIDE, TILE_SIDE, TILE_SIDE};
        view->iterations = 256;
    }
    card.launches = card.commands = card.allocations = 0;
    pthread_mutex_lock(&card.lock);
    manager_run_alone(manager, submit_burst, &burst);
    await_set_up();
    pthread_mutex_unlock(&card.lock);
    for (int i = 0; i < TILES; i++)
        assert_as_on_cpu(burst.jobs[i], &burst.views[i], &rgba_encoder);
}

static void tiles_that_wait_together_share_a_launch(void **state)
{
    (void)state;
    assert_int_equal(try_on_card(&(struct error){0}), JOB_DONE); /* which builds the programs */
    run_burst();
    assert_in_range(card.launches, 1, 4);
    assert_in_range(card.commands, 1, 5 * card.launches);
}

/* Of this picture's samples, the few inside the set take many launches. */
static void later_launches_are_small_and_allocate_nothing(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.width = view.height = 400;
    view.span = "40";
    view.iterations = 20000;
    view.shortcuts = false;
    struct job_params params = {.engine = "gpu", .encoder = &rgba_encoder};
    assert_as_on_cpu(must_submit(manager, &view, params), &view, &rgba_encoder);
    card.launches = card.commands = card.allocations = 0;
    assert_as_on_cpu(must_submit(manager, &view, params), &view, &rgba_encoder);
    assert_true(card.launches > 1);
    assert_true(card.last_items < card.first_items / 50);
    assert_in_range(card.commands, 1, 3 * card.launches + 4);
    assert_int_equal(card.allocations, 0);
}

int main(void)
{
    const struct CMUnitTest large[] = {
        cmocka_unit_test(tiles_that_wait_together_share_a_launch),
        cmocka_unit_test(later_launches_are_small_and_allocate_nothing),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(posters_and_tiles_share_the_card),
        cmocka_unit_test(the_card_works_again_after_a_reset),
        cmocka_unit_test(a_card_that_is_away_is_opened_once_it_returns),
    };
    card.compute_units = LARGE_COMPUTE_UNITS;
    int failed = cmocka_run_group_tests(large, open_manager, close_manager);
    card.compute_units = COMPUTE_UNITS;
    return failed + cmocka_run_group_tests(tests, open_manager, close_manager);
}
