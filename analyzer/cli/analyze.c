#include "analyzer/cache/outline.h"
#include "analyzer/cli/arguments.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/follow.h"
#include "analyzer/cli/shard_option.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "support/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct syntax syntax = {
    .usage = "TRACE -o DATABASE [OPTIONS]",
    .purpose = "Find the hazards in a trace, and write them to an SQLite database.",
    .operands = 1,
    .options =
        OPTION_OUTPUT | OPTION_JOBS | OPTION_MEMORY | OPTION_FOLLOW | OPTION_SHARD | OPTION_FORCE,
    .output_help = "the database to create, such as run.db",
};

struct task {
    const struct arguments *arguments;
    struct analysis analysis;
    char *output, *notes;
};

static void carry_nothing(struct note *note, void *subject) {
    (void)subject;
    carry(note, 0);
}

/* Notes vouch for the database of a growing trace, which they may replace without --force. */
static struct digest key_of_interim(const char *path) {
    struct stat info = {0};
    stat(path, &info);
    const struct digest inputs[] = {
        {info.st_ino, (uint64_t)info.st_size},
        {(uint64_t)info.st_mtim.tv_sec, (uint64_t)info.st_mtim.tv_nsec}};
    return key_for("interim", inputs, COUNT_OF(inputs));
}

static bool open_notes(struct task *task) {
    bool resumes = access(task->notes, F_OK) == 0;
    if (!resumes && !may_store(task->output, task->arguments->force))
        return false;
    struct notebook *notebook = task->analysis.notebook = notebook_open(task->notes);
    if (!notebook || !resumes)
        return notebook;
    bool is_interim = recall(notebook, key_of_interim(task->output), carry_nothing, NULL);
    if (!may_store(task->output, task->arguments->force || is_interim))
        return false;
    message("resuming from %s", task->notes);
    return true;
}

static void show_interim(const struct recording *recording, size_t *shown) {
    struct findings all = all_findings(recording);
    if (all.list.count != *shown)
        message("hazards in the first %" PRIu32 " launches: %zu", recording->launch_count,
                all.list.count);
    *shown = all.list.count;
    findings_release(&all);
}

static bool store_interim(const struct task *task, const struct recording *recording,
                          size_t *shown) {
    struct notebook *notebook = task->analysis.notebook;
    if (notebook_has_misled(notebook))
        return false;
    if (!task->analysis.shard.count) {
        if (!store_recording(recording, task->output))
            return false;
        remember(notebook, key_of_interim(task->output), carry_nothing, NULL);
    }
    notebook_save(notebook);
    if (!task->analysis.shard.count)
        show_interim(recording, shown);
    return true;
}

/* Returns the last recording, analyzed. NULL after a message. */
static struct recording *analyze_until_end(const struct task *task) {
    const struct arguments *arguments = task->arguments;
    struct following following = {arguments->operands[0], arguments->patience_seconds,
                                  .is_over = !arguments->follow};
    for (size_t shown = 0;;) {
        struct recording *recording =
            following.is_over ? recording_open(following.path) : await_growth(&following);
        if (recording)
            run_analysis(recording, &task->analysis);
        if (!recording || following.is_over)
            return recording;
        bool is_stored = store_interim(task, recording, &shown);
        recording_close(recording);
        if (!is_stored)
            return NULL;
    }
}

/* SQLite leaves its journal behind after a write that failed. */
static bool remove_notes(const char *path) {
    char *journal = format_text("%s-journal", path);
    bool is_removed = unlink(path) == 0;
    if (is_removed)
        unlink(journal);
    else
        message("cannot remove %s: %s", path, strerror(errno));
    free(journal);
    return is_removed;
}

/* A shard is its notes, whereas a database can do without them. */
static bool store_result(struct task *task, struct recording *recording) {
    struct shard shard = task->analysis.shard;
    is_whole_or_complain(recording);
    if (shard.count)
        remember_shard(task->analysis.notebook, recording, shard);
    bool has_misled = notebook_has_misled(task->analysis.notebook);
    bool is_kept = notebook_close(task->analysis.notebook);
    task->analysis.notebook = NULL;
    if (shard.count)
        return is_kept && put_in_place(task->notes, task->output);
    return !has_misled && store_recording(recording, task->output) && remove_notes(task->notes);
}

static bool analyze(struct task *task) {
    bound_memory_for(task->arguments, task->output);
    struct recording *recording = open_notes(task) ? analyze_until_end(task) : NULL;
    bool is_stored = recording && store_result(task, recording);
    recording_close(recording);
    if (task->analysis.notebook && notebook_is_empty(task->analysis.notebook))
        remove_notes(task->notes);
    notebook_close(task->analysis.notebook);
    return is_stored;
}

int command_analyze(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    if (!arguments.output || !*arguments.output) {
        message("analyze needs -o DATABASE; see 'racetape analyze --help'");
        return EXIT_TROUBLE;
    }
    struct task task = {&arguments, {arguments.jobs}};
    task.output = choose_shard(arguments.shard, arguments.output, &task.analysis.shard);
    if (!task.output)
        return EXIT_TROUBLE;
    task.notes = format_text("%s.resume", task.output);
    bool is_stored = analyze(&task);
    free(task.notes);
    free(task.output);
    return is_stored ? EXIT_CLEAN : EXIT_TROUBLE;
}
