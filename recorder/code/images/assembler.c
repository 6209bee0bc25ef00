/* ptxas runs from within the recorded program, whose streams and signal handlers must stay as
 * they are. Its files are in memory, so none is left behind however the program ends. */
#include "recorder/code/images/assembler.h"

#include "recorder/code/images/forms.h"
#include "recorder/code/images/hidden_child.h"
#include "recorder/code/images/whole_files.h"
#include "support/message.h"
#include "support/system.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The paths by which the tool's arguments name its files. */
#define TOOL_INPUT "/proc/self/fd/0"
#define TOOL_OUTPUT "/proc/self/fd/3"

struct tool_run {
    int status;              /* From waitpid. */
    char *messages, *output; /* The caller frees both. */
    size_t output_size;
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
    if (low < 0 || low >= CHILD_FILES)
        return low;
    int high = fcntl(low, F_DUPFD_CLOEXEC, CHILD_FILES);
    close(low);
    return high;
}

static int run_with_files(const char *const arguments[], const struct tool_files *files,
                          struct tool_run *run) {
    char *environment[COUNT_OF(inherited) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(inherited); i++)
        count += (environment[count] = find_variable(inherited[i])) != NULL;
    struct hidden_child child = {
        arguments, environment, {files->input, files->messages, files->messages, files->output}};
    int error = run_hidden_child(&child);
    if (error)
        return error;
    run->status = child.status;
    size_t size = 0;
    run->messages = read_whole_file(files->messages, &size);
    run->output = read_whole_file(files->output, &run->output_size);
    return run->messages && run->output ? 0 : ENOMEM;
}

/* Returns 0, or an errno value. */
static int run_tool(const char *const arguments[], const char *input, struct tool_run *run) {
    *run = (struct tool_run){0};
    struct tool_files files = {open_memory_file(), open_memory_file(), open_memory_file()};
    bool is_ready = files.input >= 0 && files.messages >= 0 && files.output >= 0 &&
                    write_whole(files.input, input, strlen(input));
    int cause = errno;
    int error = is_ready ? run_with_files(arguments, &files, run) : cause ? cause : EIO;
    const int opened[] = {files.input, files.messages, files.output};
    for (size_t i = 0; i < COUNT_OF(opened); i++)
        if (opened[i] >= 0)
            close(opened[i]);
    return error;
}

PRINTF_LIKE(1) static char *format_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *error = NULL;
    int length = vasprintf(&error, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : error;
}

/* ptxas is known by its path, size and time: reading it would take longer than most modules. */
static XXH128_hash_t job_key(const struct assembly *job, const struct stat *ptxas) {
    XXH128_hash_t text = XXH3_128bits(job->text, strlen(job->text));
    const uint64_t parts[] = {
        text.low64,
        text.high64,
        XXH3_64bits(job->target, strlen(job->target)),
        job->with_lines,
        XXH3_64bits(&job->options, sizeof job->options),
        XXH3_64bits(job->ptxas, strlen(job->ptxas)),
        (uint64_t)ptxas->st_size,
        (uint64_t)ptxas->st_mtim.tv_sec,
        (uint64_t)ptxas->st_mtim.tv_nsec,
    };
    return XXH3_128bits(parts, sizeof parts);
}

static int run_ptxas(const struct assembly *job, bool splits, struct tool_run *run) {
    char threads[32];
    snprintf(threads, sizeof threads, "--split-compile=%u", usable_processors());
    const char *arguments[9 + PTXAS_OPTIONS] = {job->ptxas, "-arch", job->target,
                                                TOOL_INPUT, "-o",    TOOL_OUTPUT};
    const char **next = arguments + 6;
    if (job->with_lines)
        *next++ = "-lineinfo";
    for (size_t i = 0; i < PTXAS_OPTIONS; i++)
        if (job->options.arguments[i][0])
            *next++ = job->options.arguments[i];
    if (splits)
        *next = threads;
    return run_tool(arguments, job->text, run);
}

static void release_run(struct tool_run *run) {
    free(run->messages);
    free(run->output);
}

/* Older releases of ptxas cannot share the work among threads. */
static int run_fastest_ptxas(const struct assembly *job, struct tool_run *run) {
    int error = run_ptxas(job, true, run);
    if (error || run->output_size || !strstr(run->messages, "split-compile"))
        return error;
    release_run(run);
    return run_ptxas(job, false, run);
}

/* The first line that is no warning or note, or NULL. */
static char *first_error(char *messages) {
    char *rest = NULL;
    for (char *line = strtok_r(messages, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        if (!strstr(line, " warning :") && !strstr(line, " info    :"))
            return line;
    return NULL;
}

static char *describe_failure(struct tool_run *run) {
    static const char with_path[] = "ptxas " TOOL_INPUT ",";
    const char *line = first_error(run->messages);
    if (line && starts_with(line, with_path))
        return format_error("ptxas%s", line + strlen(with_path));
    if (line)
        return strdup(line);
    if (WIFSIGNALED(run->status))
        return format_error("ptxas was killed by signal %d", WTERMSIG(run->status));
    return strdup("ptxas failed without a message");
}

static void *compile(const struct assembly *job, size_t *size, char **error) {
    if (job->notice && isatty(STDERR_FILENO))
        message("%s", job->notice);
    struct tool_run run;
    int failure = run_fastest_ptxas(job, &run);
    void *cubin = NULL;
    if (failure) {
        *error = format_error("cannot run %s: %s", job->ptxas, strerror(failure));
    } else if (run.status != 0 || !elf_image_size(run.output, run.output_size)) {
        *error = describe_failure(&run);
    } else {
        cubin = run.output;
        *size = run.output_size;
        run.output = NULL;
    }
    release_run(&run);
    return cubin;
}

bool assemble_ptx(const struct assembly *job, void **cubin, size_t *size, char **error) {
    *cubin = NULL;
    *size = 0;
    *error = NULL;
    struct stat info;
    if (stat(job->ptxas, &info) != 0) {
        *error = format_error("cannot run %s: %s", job->ptxas, strerror(errno));
        return false;
    }
    XXH128_hash_t key = job_key(job, &info);
    *cubin = cache_load(key, size);
    if (!*cubin && (*cubin = compile(job, size, error)))
        cache_store(key, *cubin, *size);
    return *cubin != NULL;
}
