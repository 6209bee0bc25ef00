#include "analyzer/cache/outline.h"
#include "analyzer/cli/arguments.h"
#include "analyzer/cli/commands.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "support/message.h"

#include <inttypes.h>
#include <sys/resource.h>

static const struct syntax syntax = {
    .usage = "-o DATABASE [OPTIONS] SHARD...",
    .purpose = "Join all shards from 'racetape analyze --shard' into one database.",
    .operands = ONE_OR_MORE,
    .options = OPTION_OUTPUT | OPTION_MEMORY | OPTION_FORCE,
    .output_help = "the database to create, such as all.db",
};

struct gathering {
    struct notebook *notebook;
    struct label first;
    const char *first_path;
    const char **paths; /* Of each shard. */
};

static bool admit(struct gathering *gathering, const char *path, struct label label) {
    if (!gathering->paths) {
        gathering->first = label;
        gathering->first_path = path;
        gathering->paths = zeroed(label.shard.count, sizeof *gathering->paths);
    }
    if (!digests_are_equal(label.trace, gathering->first.trace)) {
        message("%s and %s are shards of different traces, or the trace grew between them",
                gathering->first_path, path);
    } else if (label.shard.count != gathering->first.shard.count) {
        message("%s is one of %" PRIu32 " shards, but %s one of %" PRIu32, gathering->first_path,
                gathering->first.shard.count, path, label.shard.count);
    } else if (gathering->paths[label.shard.index]) {
        message("%s and %s are the same shard", gathering->paths[label.shard.index], path);
    } else {
        gathering->paths[label.shard.index] = path;
        return true;
    }
    return false;
}

static bool gather(struct gathering *gathering, const char *path) {
    struct notebook *shard = notebook_read(path);
    if (!shard)
        return false;
    struct label label = {0};
    bool has_label = recall_label(shard, &label);
    if (!has_label)
        message("%s is no finished shard, or comes from another version of racetape", path);
    bool is_admitted = has_label && notebook_is_sound(shard) && admit(gathering, path, label);
    if (gathering->notebook)
        notebook_absorb(gathering->notebook, shard);
    else
        gathering->notebook = shard;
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

static bool merge(const struct gathering *gathering, const char *output) {
    struct notebook *notebook = gathering->notebook;
    struct rt_trace *trace = recall_outline(notebook);
    struct recording *recording = recording_of_outline(notebook, trace);
    for (uint32_t index = 0; index < gathering->first.shard.count; index++)
        recall_problems(notebook, index, recording);
    bool is_complete = run_analysis(recording, &(struct analysis){1, notebook});
    bool is_sound = notebook_is_sound(notebook);
    if (is_sound)
        is_whole_or_complain(recording);
    if (is_sound && !is_complete)
        message("a shard lacks results, as when it lost sight of the trace; make the shards again");
    bool is_stored = is_sound && is_complete && store_recording(recording, output);
    recording_close(recording);
    outline_free(trace);
    return is_stored;
}

/* All shards are open at once. */
static void allow_many_files(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int command_merge(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    if (!arguments.output || !*arguments.output) {
        message("merge needs -o DATABASE; see 'racetape merge --help'");
        return EXIT_TROUBLE;
    }
    bound_memory_for(&arguments, arguments.output);
    allow_many_files();
    struct gathering gathering = {0};
    bool is_going_well = may_store(arguments.output, arguments.force);
    for (char **path = arguments.operands; is_going_well && *path; path++)
        is_going_well = gather(&gathering, *path);
    is_going_well =
        is_going_well && are_all_there(&gathering) && merge(&gathering, arguments.output);
    notebook_close(gathering.notebook);
    discard(gathering.paths);
    return is_going_well ? EXIT_CLEAN : EXIT_TROUBLE;
}
