#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/opencl/opencl.h"
#include "render/util.h"
#include "render/view.h"
#include "server/commands/commands.h"
#include "server/request/values.h"

enum { EXIT_USAGE = 2 };

static const struct command *const commands[] = {
    &serve_command,   &render_command, &zoom_command,     &pyramid_command, &find_command,
    &devices_command, &bench_command,  &selftest_command, &health_command};

static void print_usage(FILE *out)
{
    fputs(
        "Usage: fractile COMMAND [ARGUMENTS]\n\n"
        "Renders escape-time fractals on CPUs and GPUs, down to a span of 1e-61000.\n\nCommands:\n",
        out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s  %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n"
          "  --help     this text or, after a command, that command's\n"
          "  --version  the versions of the program and of its pictures\n\n"
          "FRACTILE_ISA=scalar|avx2|avx512|neon caps the vector instructions used.\n"
          "Exit status: 0 done, 2 bad usage or input, 1 otherwise.\n",
          out);
}

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static enum status run_command(const struct command *command, int argc, char **argv,
                               struct error *err)
{
    for (int i = 1; i < argc; i++) {
        if (!is_help(argv[i]))
            continue;
        printf("Usage: fractile %s %s\n\n%s\n", command->name, command->arguments,
               command->summary);
        if (command->print_help)
            command->print_help(stdout);
        return STATUS_OK;
    }
    return command->run(argc, argv, err);
}

static enum status dispatch(int argc, char **argv, struct error *err)
{
    if (is_help(argv[0]) || strcmp(argv[0], "help") == 0) {
        print_usage(stdout);
        return STATUS_OK;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("fractile %s (render_version %d)\n", FRACTILE_VERSION, RENDER_VERSION);
        return STATUS_OK;
    }
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    unsigned chosen;
    TRY(parse_choice(argv[0], "the command", names, &chosen, err));
    return run_command(commands[chosen], argc, argv, err);
}

static void prepare_process(void)
{
    /* Otherwise PoCL stops integer division by zero from trapping, in our code too. */
    setenv("POCL_SIGFPE_HANDLER", "0", 0);
    /* A closed pipe or a file at its size limit is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Fresh pages cost more than a shallow picture's pixels, so freed bands are kept for reuse. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

static int report_failure(enum status status, const struct error *err)
{
    fprintf(stderr, "fractile: %s", err->detail);
    if (err->line && err->column)
        fprintf(stderr, " (line %u, column %u)", err->line, err->column);
    fputc('\n', stderr);
    bool input =
        status == STATUS_INVALID || status == STATUS_TOO_LARGE || status == STATUS_NOT_FOUND;
    return input ? EXIT_USAGE : EXIT_FAILURE;
}

/* The locale is never set, so numbers are read and written alike everywhere. */
int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    prepare_process();
    struct error err = {0};
    enum status status = dispatch(argc - 1, argv + 1, &err);
    int exit_status = status == STATUS_OK ? EXIT_SUCCESS : report_failure(status, &err);
    if (opencl_stop_building())
        return exit_status;
    fflush(stdout);
    _exit(exit_status);
}
