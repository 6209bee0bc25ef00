#include "analyzer/cli/commands.h"
#include "analyzer/cli/follow.h"
#include "analyzer/cli/shard_option.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/pipeline/manifest.h"
#include "support/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct syntax syntax = {
    "analyze",
    COMMAND_ANALYZE,
    .usage = "TRACE -o DATABASE [OPTIONS]",
    .purpose = "Find the hazards in a trace, and write them to an SQLite database.",
    .operands = 1,
};

struct task {
    const struct options *options;
    struct analysis analysis;
    struct output output;
    char *cache_path;
};

static void serialize_nothing(struct cache_entry *entry, void *subject) {
    (void)subject;
    serialize_word(entry, 0);
}

/* The cache names the database that was written while the trace grew, which may then be replaced
 * without --force. */
static struct digest key_of_interim(const char *path) {
    struct stat info = {0};
    stat(path, &info);
    const struct digest inputs[] = {
        {info.st_ino, (uint64_t)info.st_size},
        {(uint64_t)info.st_mtim.tv_sec, (uint64_t)info.st_mtim.tv_nsec}};
    return entry_key("interim", inputs, COUNT_OF(inputs));
}

/* The lock may have waited for another analysis, which has then written the output. */
static bool open_cache(struct task *task) {
    struct output *output = &task->output;
    bool resumes = access(task->cache_path, F_OK) == 0;
    if (!resumes && !claim_output(output, task->options->force))
        return false;
    struct cache *cache = task->analysis.cache = cache_open(task->cache_path);
    if (!cache || !resumes)
        return cache && is_still_claimed(output);
    bool is_interim = cache_load(cache, key_of_interim(output->path), serialize_nothing, NULL);
    if (!claim_output(output, task->options->force || is_interim))
        return false;
    message("resuming from %s", task->cache_path);
    return true;
}

static void show_interim(const struct results *results, size_t *shown) {
    struct findings all = all_findings(results);
    if (all.list.count != *shown)
        message("hazards in the first %" PRIu32 " launches: %zu", results->recording->launch_count,
                all.list.count);
    *shown = all.list.count;
    findings_release(&all);
}

static bool store_interim(struct task *task, const struct results *results, size_t *shown) {
    struct cache *cache = task->analysis.cache;
    if (cache_is_damaged(cache))
        return false;
    if (!task->analysis.shard.count) {
        if (!store_results(results, &task->output))
            return false;
        cache_store(cache, key_of_interim(task->output.path), serialize_nothing, NULL);
    }
    cache_commit(cache);
    if (!task->analysis.shard.count)
        show_interim(results, shown);
    return true;
}

/* SQLite leaves its journal behind after a write that failed. */
static bool remove_cache(const char *path) {
    char *journal = format_text("%s-journal", path);
    bool is_removed = unlink(path) == 0 || errno == ENOENT;
    if (is_removed)
        unlink(journal);
    else
        message("cannot remove %s: %s", path, strerror(errno));
    free(journal);
    return is_removed;
}

/* A shard is its cache, whereas a database can do without one. */
static bool store_final(struct task *task, struct results *results) {
    struct shard shard = task->analysis.shard;
    is_whole_or_complain(&results->problems);
    if (shard.count)
        store_manifest(task->analysis.cache, results, shard);
    bool is_damaged = cache_is_damaged(task->analysis.cache);
    bool is_kept = cache_close(task->analysis.cache);
    task->analysis.cache = NULL;
    if (shard.count)
        return is_kept && place_output(&task->output, task->cache_path);
    return !is_damaged && store_results(results, &task->output) && remove_cache(task->cache_path);
}

static bool analyze_until_end(struct task *task) {
    const struct options *options = task->options;
    struct following following = {options->operands[0], options->patience_seconds,
                                  task->analysis.threads, .is_over = !options->follow};
    size_t shown = 0;
    bool is_stored = false;
    do {
        struct recording *recording =
            following.is_over ? recording_open(following.path) : await_growth(&following);
        is_stored = false;
        if (!recording)
            break;
        struct results *results = results_create(recording);
        run_analysis(results, &task->analysis);
        following.packet_seconds = results->packet_seconds;
        is_stored =
            following.is_over ? store_final(task, results) : store_interim(task, results, &shown);
        results_free(results);
        recording_close(recording);
    } while (is_stored && !following.is_over);
    prefixes_release(&following.prefixes);
    return is_stored;
}

static bool analyze(struct task *task) {
    bound_memory_for(task->options, task->output.path);
    bool is_stored = open_cache(task) && analyze_until_end(task);
    if (task->analysis.cache && cache_is_empty(task->analysis.cache))
        remove_cache(task->cache_path);
    cache_close(task->analysis.cache);
    return is_stored;
}

/* The shards of a job get names of their own, and would leave an earlier database as it is. */
static bool vacate(const struct options *options) {
    struct output whole = {options->output};
    struct stat info;
    return lstat(whole.path, &info) != 0 ||
           (claim_output(&whole, options->force) && set_aside(&whole));
}

int command_analyze(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    if (!options.output || !*options.output) {
        message("analyze needs -o DATABASE; see 'racetape analyze --help'");
        return EXIT_TROUBLE;
    }
    struct task task = {&options, {threads_for(&options)}};
    char *path = choose_shard(options.shard, options.output, &task.analysis.shard);
    if (!path)
        return EXIT_TROUBLE;
    task.output = (struct output){path, options.operands};
    task.cache_path = format_text("%s.resume", path);
    bool is_stored = (strcmp(path, options.output) == 0 || vacate(&options)) && analyze(&task);
    if (is_stored)
        remove_stale(path);
    free(task.cache_path);
    free(path);
    return is_stored ? EXIT_CLEAN : EXIT_TROUBLE;
}
