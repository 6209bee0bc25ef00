#include "recorder/code/images/tools.h"

#include "recorder/code/images/forms.h"
#include "recorder/code/images/hidden_child.h"
#include "recorder/code/images/whole_files.h"
#include "support/message.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_INPUT,
    SECOND_INPUT,
    MESSAGES,
    OUTPUT,
    FILES,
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
    if (low < 0 || low >= CHILD_FILES)
        return low;
    int high = fcntl(low, F_DUPFD_CLOEXEC, CHILD_FILES);
    close(low);
    return high;
}

PRINTF_LIKE(1) static struct tool_result failure(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *error = NULL;
    int length = vasprintf(&error, format, arguments);
    va_end(arguments);
    return (struct tool_result){.error = length < 0 ? NULL : error};
}

struct tool_result failure_to_run(const char *path, int number) {
    return failure("cannot run %s: %s", path, strerror(number));
}

/* The first line that is no warning or note, or NULL. */
static char *first_error(char *messages) {
    char *rest = NULL;
    for (char *line = strtok_r(messages, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        if (!strstr(line, " warning :") && !strstr(line, " info    :"))
            return line;
    return NULL;
}

static struct tool_result describe_failure(const char *name, int status, char *messages) {
    static const char input[] = " " TOOL_INPUT ",";
    const char *line = first_error(messages);
    const char *path = line ? strstr(line, input) : NULL;
    if (path)
        return failure("%.*s%s", (int)(path - line), line, path + strlen(input));
    if (line)
        return failure("%s", line);
    return WIFSIGNALED(status) ? failure("%s was killed by signal %d", name, WTERMSIG(status))
                               : failure("%s failed without a message", name);
}

static struct tool_result run_with_files(const char *const arguments[], const int files[FILES]) {
    char *environment[COUNT_OF(inherited) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(inherited); i++)
        count += (environment[count] = find_variable(inherited[i])) != NULL;
    struct hidden_child child = {
        arguments,
        environment,
        {files[FIRST_INPUT], files[MESSAGES], files[MESSAGES], files[OUTPUT], files[SECOND_INPUT]}};
    int error = run_hidden_child(&child);
    if (error)
        return failure_to_run(arguments[0], error);
    struct tool_result result = {0};
    result.cubin = read_whole_file(files[OUTPUT], &result.size);
    if (!result.cubin || (child.status == 0 && elf_image_size(result.cubin, result.size)))
        return result;
    free(result.cubin);
    char *messages = read_whole_file(files[MESSAGES], &(size_t){0});
    result = messages ? describe_failure(basename(arguments[0]), child.status, messages)
                      : (struct tool_result){0};
    free(messages);
    return result;
}

struct tool_result run_tool(const char *const arguments[], struct tool_input first,
                            struct tool_input second) {
    int files[FILES];
    size_t count = 0;
    while (count < FILES && (files[count] = open_memory_file()) >= 0)
        count++;
    bool is_ready = count == FILES && write_whole(files[FIRST_INPUT], first.bytes, first.size) &&
                    write_whole(files[SECOND_INPUT], second.bytes, second.size);
    struct tool_result result =
        is_ready ? run_with_files(arguments, files) : failure_to_run(arguments[0], errno);
    while (count > 0)
        close(files[--count]);
    return result;
}
