#include "recorder/code/images/assembler.h"

#include "format/files.h"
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

/* It is kept, since the cache may not work. */
struct library {
    struct library *next;
    struct assembly job;
    char target[16];
    bool is_compiled;
    struct tool_result result;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the libraries. */
static pthread_cond_t has_compiled = PTHREAD_COND_INITIALIZER;
static struct library *libraries;

static uint64_t hash_of(const char *text) {
    return text ? XXH3_64bits(text, strlen(text)) : 0;
}

/* ptxas is known by its path, size and time: reading it would take longer than most modules. */
static struct tool_result find_or_make(const struct assembly *job, maker *make) {
    struct stat ptxas;
    if (stat(job->ptxas, &ptxas) != 0)
        return failure_to_run(job->ptxas, errno);
    XXH128_hash_t text = XXH3_128bits(job->text, strlen(job->text));
    const uint64_t parts[] = {
        text.low64,
        text.high64,
        hash_of(job->library),
        hash_of(job->target),
        job->with_lines,
        XXH3_64bits(&job->options, sizeof job->options),
        hash_of(job->ptxas),
        (uint64_t)ptxas.st_size,
        (uint64_t)ptxas.st_mtim.tv_sec,
        (uint64_t)ptxas.st_mtim.tv_nsec,
    };
    XXH128_hash_t key = XXH3_128bits(parts, sizeof parts);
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

static void *compile_library(void *argument) {
    struct library *library = argument;
    struct tool_result result = find_or_make(&library->job, compile_for_linking);
    pthread_mutex_lock(&lock);
    library->result = result;
    library->is_compiled = true;
    pthread_cond_broadcast(&has_compiled);
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* With the lock. NULL if it cannot be started. Code for sm_90 suits sm_90a too. */
static struct library *started_library(const struct assembly *job) {
    char target[sizeof libraries->target];
    snprintf(target, sizeof target, "%.*s", (int)strspn(job->target, "sm_0123456789"), job->target);
    struct library *library = libraries;
    while (library && (library->job.text != job->library || strcmp(library->target, target) != 0))
        library = library->next;
    if (library || !(library = malloc(sizeof *library)))
        return library;
    *library = (struct library){libraries,
                                {job->ptxas, job->library, library->target,
                                 .options = {{[PTXAS_MOST_REGISTERS] = LIBRARY_REGISTERS}}}};
    memcpy(library->target, target, sizeof target);
    pthread_t thread;
    if (start_thread_without_signals(&thread, compile_library, library) != 0) {
        free(library);
        return NULL;
    }
    pthread_detach(thread);
    return libraries = library;
}

void start_library(const struct assembly *job) {
    pthread_mutex_lock(&lock);
    started_library(job);
    pthread_mutex_unlock(&lock);
}

static const struct tool_result *await_library(const struct assembly *job) {
    pthread_mutex_lock(&lock);
    const struct library *library = started_library(job);
    while (library && !library->is_compiled)
        pthread_cond_wait(&has_compiled, &lock);
    pthread_mutex_unlock(&lock);
    return library ? &library->result : NULL;
}

bool has_linker(const char *ptxas) {
    char *nvlink = path_beside(ptxas, "nvlink");
    bool is_there = nvlink && access(nvlink, X_OK) == 0;
    free(nvlink);
    return is_there;
}

/* nvlink takes only files whose names end in ".cubin", so it gets symbolic links. */
static struct tool_result run_nvlink(const struct assembly *job, const struct tool_result *module,
                                     const struct tool_result *library) {
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/racetape-XXXXXX", temporary_directory());
    if (!mkdtemp(directory))
        return failure_to_run("nvlink", errno);
    char *nvlink = path_beside(job->ptxas, "nvlink");
    char *first = rt_join_path(directory, "0.cubin");
    char *second = rt_join_path(directory, "1.cubin");
    const char *arguments[] = {nvlink, "-arch", job->target, first,
                               second, "-o",    TOOL_OUTPUT, NULL};
    struct tool_result result =
        nvlink && first && second && symlink(TOOL_INPUT, first) == 0 &&
                symlink(TOOL_SECOND_INPUT, second) == 0
            ? run_tool(arguments, (struct tool_input){module->cubin, module->size},
                       (struct tool_input){library->cubin, library->size})
            : failure_to_run("nvlink", errno);
    remove_tree(directory);
    free(nvlink);
    free(first);
    free(second);
    return result;
}

static struct tool_result compile_and_link(const struct assembly *job) {
    start_library(job);
    struct tool_result module = compile_for_linking(job);
    if (!module.cubin)
        return module;
    const struct tool_result *library = await_library(job);
    struct tool_result result = {0};
    if (library && library->cubin)
        result = run_nvlink(job, &module, library);
    else if (library && library->error)
        result.error = strdup(library->error);
    free(module.cubin);
    return result;
}

struct tool_result assemble_ptx(const struct assembly *job) {
    return find_or_make(job, job->library ? compile_and_link : compile_whole);
}
