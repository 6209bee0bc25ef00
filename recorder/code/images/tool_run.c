#include "recorder/code/images/tool_run.h"

#include "recorder/code/images/files.h"
#include "support/message.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_DESCRIPTOR = 3,
};

struct tool_files {
    int input, messages, output;
};

/* LD_PRELOAD and the like are meant for the program, and nothing may change the tool's output
 * behind the back of the cache. */
static const char *const inherited[] = {"PATH=", "LD_LIBRARY_PATH=", "TMPDIR="};

static char *find_variable(const char *prefix) {
    for (char **variable = environ; variable && *variable; variable++)
        if (starts_with(*variable, prefix))
            return *variable;
    return NULL;
}

/* Its number is above those that it may get in the child, even if the program closed them. */
static int open_memory_file(void) {
    int low = memfd_create("racetape", MFD_CLOEXEC);
    if (low < 0 || low > OUTPUT_DESCRIPTOR)
        return low;
    int high = fcntl(low, F_DUPFD_CLOEXEC, OUTPUT_DESCRIPTOR + 1);
    close(low);
    return high;
}

static int spawn(const char *const arguments[], const struct tool_files *files, pid_t *child) {
    char *environment[COUNT_OF(inherited) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(inherited); i++)
        count += (environment[count] = find_variable(inherited[i])) != NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int sources[] = {files->input, files->messages, files->messages, files->output};
    int error = 0;
    for (int number = 0; !error && number <= OUTPUT_DESCRIPTOR; number++)
        error = posix_spawn_file_actions_adddup2(&actions, sources[number], number);
    if (!error)
        error =
            posix_spawn(child, arguments[0], &actions, NULL, (char *const *)arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static int run_with_files(const char *const arguments[], const struct tool_files *files,
                          struct tool_run *run) {
    pid_t child = 0;
    int error = spawn(arguments, files, &child);
    if (error)
        return error;
    /* Where it fails with ECHILD, that is still only once the child has ended. */
    while (waitpid(child, &run->status, 0) < 0 && errno == EINTR)
        continue;
    size_t size = 0;
    run->messages = read_whole_file(files->messages, &size);
    run->output = read_whole_file(files->output, &run->output_size);
    return run->messages && run->output ? 0 : ENOMEM;
}

int run_tool(const char *const arguments[], const char *input, struct tool_run *run) {
    *run = (struct tool_run){0};
    struct tool_files files = {open_memory_file(), open_memory_file(), open_memory_file()};
    bool is_ready = files.input >= 0 && files.messages >= 0 && files.output >= 0 &&
                    write_whole(files.input, input, strlen(input));
    int error = is_ready ? run_with_files(arguments, &files, run) : errno ? errno : EIO;
    const int opened[] = {files.input, files.messages, files.output};
    for (size_t i = 0; i < COUNT_OF(opened); i++)
        if (opened[i] >= 0)
            close(opened[i]);
    return error;
}
