#include "analyzer/cli/commands.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/pipeline/manifest.h"
#include "support/message.h"

#include <inttypes.h>
#include <sys/resource.h>

static const struct syntax syntax = {
    "merge",
    COMMAND_MERGE,
    .usage = "-o DATABASE [OPTIONS] SHARD...",
    .purpose = "Join all shards from 'racetape analyze --shard' into one database.",
    .operands = 1,
    .more = ANY_MORE_OPERANDS,
};

struct gathering {
    struct cache *cache;
    struct shard_manifest first;
    const char *first_path;
    const char **paths; /* Of each shard. */
};

static bool admit(struct gathering *gathering, const char *path, struct shard_manifest manifest) {
    if (!gathering->paths) {
        gathering->first = manifest;
        gathering->first_path = path;
        gathering->paths = zeroed(manifest.shard.count, sizeof *gathering->paths);
    }
    if (!digests_are_equal(manifest.trace, gathering->first.trace)) {
        message("%s and %s are shards of different traces, or the trace grew between them",
                gathering->first_path, path);
    } else if (manifest.shard.count != gathering->first.shard.count) {
        message("%s is one of %" PRIu32 " shards, but %s one of %" PRIu32, gathering->first_path,
                gathering->first.shard.count, path, manifest.shard.count);
    } else if (gathering->paths[manifest.shard.index]) {
        message("%s and %s are the same shard", gathering->paths[manifest.shard.index], path);
    } else {
        gathering->paths[manifest.shard.index] = path;
        return true;
    }
    return false;
}

static bool gather(struct gathering *gathering, const char *path) {
    struct cache *shard = cache_open_to_read(path);
    if (!shard)
        return false;
    struct shard_manifest manifest = {0};
    bool has_manifest = load_manifest(shard, &manifest);
    if (!has_manifest)
        message("%s is no finished shard, or comes from another version of racetape", path);
    bool is_admitted = has_manifest && cache_is_sound(shard) && admit(gathering, path, manifest);
    if (gathering->cache)
        cache_absorb(gathering->cache, shard);
    else
        gathering->cache = shard;
    return is_admitted;
}

static bool are_all_there(const struct gathering *gathering) {
    uint32_t count = gathering->first.shard.count;
    bool are_there = true;
    for (uint32_t index = 0; index < count; index++) {
        if (gathering->paths[index])
            continue;
        are_there = false;
        if (index)
            message("shard %" PRIu32 "/%" PRIu32 " is missing", index, count);
        else
            message("shard 0/%" PRIu32 " is missing, which is also %" PRIu32 "/%" PRIu32, count,
                    count, count);
    }
    return are_there;
}

static bool merge(const struct gathering *gathering, struct output *output) {
    struct cache *cache = gathering->cache;
    struct rt_trace *trace = load_trace_index(cache);
    struct recording *recording = recording_of_shards(cache, trace);
    struct results *results = results_create(recording);
    bool is_complete = trace->part_count > 0;
    for (uint32_t index = 0; index < gathering->first.shard.count; index++)
        is_complete &= load_problems(cache, index, &results->problems);
    is_complete &= run_analysis(results, &(struct analysis){1, cache});
    bool is_sound = cache_is_sound(cache);
    if (is_sound)
        is_whole_or_complain(&results->problems);
    if (is_sound && !is_complete)
        message("a shard lacks results, as when it lost sight of the trace; make the shards again");
    bool is_stored = is_sound && is_complete && store_results(results, output);
    results_free(results);
    recording_close(recording);
    trace_index_free(trace);
    return is_stored;
}

/* All shards are open at once. */
static void allow_many_files(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int command_merge(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    if (!options.output || !*options.output) {
        message("merge needs -o DATABASE; see 'racetape merge --help'");
        return EXIT_TROUBLE;
    }
    bound_memory_for(&options, options.output);
    allow_many_files();
    struct gathering gathering = {0};
    struct output output = {options.output, options.operands};
    bool is_going_well = claim_output(&output, options.force);
    for (char **path = options.operands; is_going_well && *path; path++)
        is_going_well = gather(&gathering, *path);
    is_going_well = is_going_well && are_all_there(&gathering) && merge(&gathering, &output);
    if (is_going_well)
        remove_stale(output.path);
    cache_close(gathering.cache);
    discard(gathering.paths);
    return is_going_well ? EXIT_CLEAN : EXIT_TROUBLE;
}
