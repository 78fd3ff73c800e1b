/* A whole coloured picture from socket to socket, with the server held to one core, beside the bare
 * counts of the one-vector loop. The program is $FRACTILE_BIN. */
#include <arpa/inet.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "render/cpu/host.h"
#include "render/util.h"
#include "tests/bench/baselines/loops.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"

struct setup {
    int socket;
    const struct loops *loops;
    struct plan *plan;
    char *buffer; /* for the counts, or the answer */
    size_t picture_bytes;
};

enum { HEAD_ROOM = 4096 };

/* Starts the server on the core that this thread is on, and moves this thread off it. */
static pid_t start_server(const char *data_dir, uint16_t *port)
{
    int out[2];
    assert_int_equal(pipe(out), 0);
    cpu_set_t one, others;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_getaffinity(0, sizeof others, &others);
    CPU_XOR(&others, &others, &one);
    pid_t server = fork();
    if (server == 0) {
        sched_setaffinity(0, sizeof one, &one);
        dup2(out[1], STDOUT_FILENO);
        execl(getenv("FRACTILE_BIN") ?: "build/release/fractile", "fractile", "serve", "--port",
              "0", "--quiet", "--data-dir", data_dir, NULL);
        _exit(1);
    }
    sched_setaffinity(0, sizeof others, &others); /* fails, harmlessly, if there is no other */
    close(out[1]);
    char line[128] = "";
    assert_true(read(out[0], line, sizeof line - 1) > 0);
    *port = (uint16_t)strtol(strrchr(line, ':') + 1, NULL, 10);
    return server;
}

static void run_request(void *context)
{
    const struct setup *setup = context;
    const struct view *view = &setup->plan->view;
    dprintf(setup->socket,
            "GET /v1/render?engine=single&format=rgba&re=%s&im=%s&span=%s&width=%u&height=%u"
            "&iterations=%" PRIu64 "&precision=%s HTTP/1.1\r\nHost: localhost\r\n\r\n",
            view->re, view->im, view->span, view->width, view->height, view->iterations,
            precision_names[view->precision]);
    size_t expected = setup->picture_bytes + HEAD_ROOM;
    for (size_t got = 0; got < expected;) {
        ssize_t more = read(setup->socket, setup->buffer + got, expected - got);
        assert_true(more > 0 && memcmp(setup->buffer, "HTTP/1.1 200", 12) == 0);
        got += (size_t)more;
        const char *end = memmem(setup->buffer, MIN(got, HEAD_ROOM), "\r\n\r\n", 4);
        if (end)
            expected = (size_t)(end + 4 - setup->buffer) + setup->picture_bytes;
    }
}

static void run_one_vector(void *context)
{
    const struct setup *setup = context;
    setup->loops->one_vector(&setup->plan->f64, (uint32_t *)setup->buffer);
}

static void race_scene(struct setup *setup, const char *name, enum precision precision,
                       enum isa isa)
{
    struct view view = scene_named(name)->view;
    view.precision = precision;
    setup->loops =
        precision == PRECISION_F32 ? PICK_VARIANT(loops, f32, isa) : PICK_VARIANT(loops, f64, isa);
    setup->plan = must_plan(&view);
    setup->picture_bytes = output_words(setup->plan, OUTPUT_PIXELS) * sizeof(uint32_t);
    setup->buffer = malloc(setup->picture_bytes + HEAD_ROOM);
    struct rival rivals[] = {{run_request, setup, 0}, {run_one_vector, setup, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_MONOTONIC, 2);
    printf("%-10s %s %10.2f %12.2f %8.2f\n", name, precision_names[precision], rivals[0].best_ms,
           rivals[1].best_ms, rivals[0].best_ms / rivals[1].best_ms);
    free(setup->buffer);
    plan_release(setup->plan);
}

int main(void)
{
    enum isa isa = ISA_SCALAR;
    struct error err;
    if (cpu_isa(&isa, &err))
        fail_msg("%s", err.detail);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    uint16_t port = 0;
    pid_t server = start_server("build/bench-data", &port);
    address.sin_port = htons(port);
    struct setup setup = {.socket = socket(AF_INET, SOCK_STREAM, 0)};
    assert_int_equal(connect(setup.socket, (struct sockaddr *)&address, sizeof address), 0);

    printf("RGBA over HTTP on one core, as a share of the one-vector loop's time (target below 1)\n"
           "%-14s %10s %12s %8s\n",
           isa_names[isa], "ours ms", "one-vector", "share");
    for (enum precision precision = PRECISION_F32; precision <= PRECISION_F64; precision++) {
        race_scene(&setup, "home-256", precision, isa);
        race_scene(&setup, "home-1024", precision, isa);
    }
    close(setup.socket);
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
}
