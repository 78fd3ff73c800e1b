#include "tests/support/script.h"

#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/harness.h"

char *run_script(const char *script, const char *argument, const char *input)
{
    int in = memfd_create("input", MFD_CLOEXEC), out = memfd_create("output", MFD_CLOEXEC);
    assert_int_equal(pwrite(in, input, strlen(input), 0), strlen(input));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    const char *arguments[] = {"sh", "-c", script, "sh", argument, NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "sh", &actions, NULL, (char **)arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    posix_spawn_file_actions_destroy(&actions);

    size_t size = (size_t)lseek(out, 0, SEEK_END);
    char *output = status == 0 ? calloc(size + 1, 1) : NULL;
    if (output)
        assert_int_equal(pread(out, output, size, 0), size);
    close(in);
    close(out);
    return output;
}
