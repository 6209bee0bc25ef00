#include "recorder/code/images/assembler.h"

#include "recorder/code/images/cache.h"
#include "recorder/code/images/elf_image.h"
#include "recorder/code/images/tool_run.h"
#include "support/message.h"
#include "support/system.h"
#include "support/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

struct job {
    const char *ptxas, *text, *target;
    bool with_lines;
};

PRINTF_LIKE(1) static char *format_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *error = NULL;
    int length = vasprintf(&error, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : error;
}

/* ptxas is known by its path, size and time: reading it would take longer than most modules. */
static XXH128_hash_t job_key(const struct job *job, const struct stat *ptxas) {
    XXH128_hash_t text = XXH3_128bits(job->text, strlen(job->text));
    const uint64_t parts[] = {
        text.low64,
        text.high64,
        XXH3_64bits(job->target, strlen(job->target)),
        job->with_lines,
        XXH3_64bits(job->ptxas, strlen(job->ptxas)),
        (uint64_t)ptxas->st_size,
        (uint64_t)ptxas->st_mtim.tv_sec,
        (uint64_t)ptxas->st_mtim.tv_nsec,
    };
    return XXH3_128bits(parts, sizeof parts);
}

static int run_ptxas(const struct job *job, bool splits, struct tool_run *run) {
    char threads[32];
    snprintf(threads, sizeof threads, "--split-compile=%u", usable_processors());
    const char *arguments[9] = {job->ptxas, "-arch", job->target, TOOL_INPUT, "-o", TOOL_OUTPUT};
    const char **next = arguments + 6;
    if (job->with_lines)
        *next++ = "-lineinfo";
    if (splits)
        *next = threads;
    return run_tool(arguments, job->text, run);
}

static void release_run(struct tool_run *run) {
    free(run->messages);
    free(run->output);
}

/* Older releases of ptxas cannot share the work among threads. */
static int run_fastest_ptxas(const struct job *job, struct tool_run *run) {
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

static void *compile(const struct job *job, size_t *size, char **error) {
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

bool assemble_ptx(const char *ptxas, const char *text, const char *target, bool with_lines,
                  void **cubin, size_t *size, char **error) {
    *cubin = NULL;
    *size = 0;
    *error = NULL;
    struct stat info;
    if (stat(ptxas, &info) != 0) {
        *error = format_error("cannot run %s: %s", ptxas, strerror(errno));
        return false;
    }
    struct job job = {ptxas, text, target, with_lines};
    XXH128_hash_t key = job_key(&job, &info);
    *cubin = cache_load(key, size);
    if (!*cubin && (*cubin = compile(&job, size, error)))
        cache_store(key, *cubin, *size);
    return *cubin != NULL;
}
