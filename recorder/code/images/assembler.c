#include "recorder/code/images/assembler.h"

#include "support/message.h"
#include "support/paths.h"
#include "support/system.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A kernel cannot call a function that has more, and so many never cost it occupancy. */
#define LIBRARY_REGISTERS "-maxrregcount=32"

typedef struct tool_result maker(const struct assembly *job);

/* A compiled library. It is kept, since the cache may not work. */
struct library {
    struct library *next;
    XXH128_hash_t key;
    struct tool_result result;
};

struct library_request {
    struct assembly job;
    struct library *library; /* NULL if memory has run out. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the libraries. */
static struct library *libraries;

static XXH128_hash_t job_key(const struct assembly *job) {
    XXH128_hash_t text = XXH3_128bits(job->text, strlen(job->text));
    const uint64_t parts[] = {
        text.low64,
        text.high64,
        job->library ? XXH3_64bits(job->library, strlen(job->library)) : 0,
        XXH3_64bits(job->target, strlen(job->target)),
        job->with_lines,
        XXH3_64bits(&job->options, sizeof job->options),
        XXH3_64bits(job->ptxas, strlen(job->ptxas)),
    };
    return XXH3_128bits(parts, sizeof parts);
}

/* ptxas is known by its path, size and time: reading it would take longer than most modules. */
static struct tool_result find_or_make(const struct assembly *job, maker *make) {
    struct stat ptxas;
    if (stat(job->ptxas, &ptxas) != 0)
        return failure_to_run(job->ptxas, errno);
    XXH128_hash_t key = job_key(job);
    const uint64_t parts[] = {key.low64, key.high64, (uint64_t)ptxas.st_size,
                              (uint64_t)ptxas.st_mtim.tv_sec, (uint64_t)ptxas.st_mtim.tv_nsec};
    key = XXH3_128bits(parts, sizeof parts);
    struct tool_result result = {0};
    result.cubin = cache_load(key, &result.size);
    if (result.cubin)
        return result;
    if (job->notice && isatty(STDERR_FILENO))
        message("%s", job->notice);
    result = make(job);
    if (result.cubin)
        cache_store(key, result.cubin, result.size);
    return result;
}

static struct tool_result run_ptxas(const struct assembly *job, bool is_for_linking) {
    char threads[32];
    snprintf(threads, sizeof threads, "--split-compile=%u", usable_processors());
    const char *arguments[10 + PTXAS_OPTIONS] = {job->ptxas, "-arch", job->target,
                                                 TOOL_INPUT, "-o",    TOOL_OUTPUT};
    const char **next = arguments + 6;
    if (is_for_linking)
        *next++ = "--compile-only";
    if (job->with_lines)
        *next++ = "-lineinfo";
    for (size_t i = 0; i < PTXAS_OPTIONS; i++)
        if (job->options.arguments[i][0])
            *next++ = job->options.arguments[i];
    *next = threads;
    struct tool_input text = {job->text, strlen(job->text)};
    struct tool_result result = run_tool(arguments, text, (struct tool_input){0});
    if (!result.error || !strstr(result.error, "split-compile"))
        return result;
    free(result.error);
    *next = NULL; /* Older releases cannot share the work among threads. */
    return run_tool(arguments, text, (struct tool_input){0});
}

static struct tool_result compile_whole(const struct assembly *job) {
    return run_ptxas(job, false);
}

static struct tool_result compile_for_linking(const struct assembly *job) {
    return run_ptxas(job, true);
}

static void *find_library(void *argument) {
    struct library_request *request = argument;
    XXH128_hash_t key = job_key(&request->job);
    pthread_mutex_lock(&lock);
    struct library *library = libraries;
    while (library && !XXH128_isEqual(library->key, key))
        library = library->next;
    if (!library && (library = malloc(sizeof *library))) {
        *library =
            (struct library){libraries, key, find_or_make(&request->job, compile_for_linking)};
        libraries = library;
    }
    pthread_mutex_unlock(&lock);
    request->library = library;
    return NULL;
}

/* nvlink takes only files whose names end in ".cubin", so it gets symbolic links. */
static struct tool_result run_nvlink(const char *nvlink, const char *target,
                                     const struct tool_result *module,
                                     const struct tool_result *library) {
    char directory[PATH_MAX];
    char names[2][sizeof directory + sizeof "/0.cubin"];
    snprintf(directory, sizeof directory, "%s/racetape-XXXXXX", temporary_directory());
    if (!mkdtemp(directory))
        return failure_to_run(nvlink, errno);
    for (int i = 0; i < 2; i++)
        snprintf(names[i], sizeof names[i], "%s/%d.cubin", directory, i);
    const char *arguments[] = {nvlink,   "-arch", target,      names[0],
                               names[1], "-o",    TOOL_OUTPUT, NULL};
    struct tool_result result =
        symlink(TOOL_INPUT, names[0]) == 0 && symlink(TOOL_SECOND_INPUT, names[1]) == 0
            ? run_tool(arguments, (struct tool_input){module->cubin, module->size},
                       (struct tool_input){library->cubin, library->size})
            : failure_to_run(nvlink, errno);
    remove_tree(directory);
    return result;
}

static struct tool_result compile_and_link(const struct assembly *job) {
    struct library_request request = {{job->ptxas, job->library, job->target,
                                       .options = {{[PTXAS_MOST_REGISTERS] = LIBRARY_REGISTERS}}}};
    pthread_t thread;
    int error = start_thread_without_signals(&thread, find_library, &request);
    if (error)
        return failure_to_run(job->ptxas, error);
    struct tool_result module = compile_for_linking(job);
    pthread_join(thread, NULL);
    if (!module.cubin)
        return module;
    char *nvlink = path_beside(job->ptxas, "nvlink");
    struct tool_result result = {0};
    if (nvlink && request.library && request.library->result.cubin)
        result = run_nvlink(nvlink, job->target, &module, &request.library->result);
    else if (request.library && request.library->result.error)
        result.error = strdup(request.library->result.error);
    free(nvlink);
    free(module.cubin);
    return result;
}

struct tool_result assemble_ptx(const struct assembly *job) {
    return find_or_make(job, job->library ? compile_and_link : compile_whole);
}
