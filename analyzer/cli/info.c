#include "analyzer/base/names.h"
#include "analyzer/base/text.h"
#include "analyzer/cli/commands.h"
#include "analyzer/model/public_names.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/report/printing.h"
#include "support/secrets.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static const struct syntax syntax = {
    "info",           COMMAND_WITHOUT_OPTIONS,
    .usage = "TRACE", .purpose = "Summarize a trace: the program, its processes and their kernels.",
    .operands = 1,
};

enum {
    NOTE_INDENT = 36, /* A little more than a kernel's name. */
};

struct totals {
    uint64_t launches, warp_events;
    uint32_t gaps;
};

static void print_line(const char *label, const char *bytes) {
    char *value = valid_text(bytes);
    printf("%-12s ", label);
    print_text(stdout, value);
    putchar('\n');
    free(value);
}

static void print_engine_reason(const struct kernel *kernel) {
    if (!kernel->engine_reason || !*kernel->engine_reason)
        return;
    char *reason = valid_text(kernel->engine_reason);
    printf("%*snot inline: ", NOTE_INDENT, "");
    print_text(stdout, reason);
    putchar('\n');
    free(reason);
}

/* Of what print_name shows at least. */
static uint64_t hash_shown(const char *name) {
    char *shortened = short_name(name);
    uint64_t hash = XXH3_64bits(shortened, strnlen(shortened, MAX_NAME_BYTES));
    free(shortened);
    return hash;
}

static struct map count_shown_names(const struct process *process) {
    struct map counts = {0};
    FOR_EACH (kernel, process->kernels) {
        char *name = kernel_name(*kernel);
        uint64_t hash = hash_shown(name);
        map_put(&counts, hash, map_get(&counts, hash) + 1);
        free(name);
    }
    return counts;
}

static void print_kernel(const struct kernel *kernel, const struct totals *totals,
                         const struct map *shown_names) {
    char *name = kernel_name(kernel);
    const char *engine = engine_name(kernel->engine);
    printf("%-6s %10" PRIu64 " %14" PRIu64 "  ",
           engine             ? engine
           : totals->launches ? "?"
                              : "-",
           totals->launches, totals->warp_events);
    if (map_get(shown_names, hash_shown(name)) > 1)
        print_text(stdout, name);
    else
        print_name(name);
    putchar('\n');
    print_engine_reason(kernel);
    FOR_EACH_BIT (bit, totals->gaps)
        printf("%*sunchecked: %s\n", NOTE_INDENT, "", gap_reason(bit));
    for (unsigned reason = RT_OMITTED_BY_NAME; reason < OMISSION_COUNT; reason++)
        if (kernel->omitted[reason])
            printf("%*sleft out by %s: %" PRIu64 "\n", NOTE_INDENT, "", omission_name(reason),
                   kernel->omitted[reason]);
    free(name);
}

/* By the kernel's index. */
static struct totals *add_up_launches(const struct results *results,
                                      const struct process *process) {
    struct totals *all = zeroed(process->kernels.count, sizeof *all);
    FOR_EACH (launch, process->launches) {
        if (result_of(results, launch)->has_failed)
            continue;
        struct totals *totals = &all[launch->kernel->index];
        totals->launches++;
        totals->warp_events += result_of(results, launch)->warp_events;
        totals->gaps |= reported_gaps(results, launch);
    }
    return all;
}

static void print_process(const struct results *results, const struct process *process) {
    putchar('\n');
    print_line("Process", process->part->name);
    print_line("Program", process->program);
    if (*process->host)
        print_line("Host", process->host);
    if (process->rank)
        printf("%-12s %" PRIu64 "\n", "Rank", process->rank - 1);
    print_line("GPU", process->device);
    if (process->coverage.is_stopped)
        print_line("Size limit", "recording stopped there");
    if (process->coverage.last_dropped)
        printf("%-12s the first %" PRIu64 " launches made room for newer ones\n", "Size limit",
               process->coverage.last_dropped);
    printf("%-12s %" PRIu64 " bytes in %zu chunks\n", "Size", process->part->stored_bytes,
           process->part->chunk_count);
    printf("%-6s %10s %14s  %s\n", "Engine", "Launches", "Warp events", "Kernel");
    struct map shown_names = count_shown_names(process);
    struct totals *totals = add_up_launches(results, process);
    FOR_EACH (kernel, process->kernels)
        print_kernel(*kernel, &totals[(*kernel)->index], &shown_names);
    discard(totals);
    map_release(&shown_names);
}

int command_info(int argc, char **argv) {
    struct recording *recording = recording_open(parse_options(argc, argv, &syntax).operands[0]);
    if (!recording)
        return EXIT_TROUBLE;
    struct results *results = results_create(recording);
    run_summary(results);
    bool whole = is_whole_or_complain(&results->problems);
    char *command = format_text("%s", recording->run.command);
    hide_secrets(command);
    print_line("Command", command);
    free(command);
    if (recording->has_exit)
        printf("%-12s %" PRIu64 "\n", "Exit status", recording->exit.status);
    if (*recording->run.selection)
        print_line("Selection", recording->run.selection);
    print_line("Recorder", recording->run.version);
    print_line("State", whole ? "whole" : "damaged or cut short");
    FOR_EACH (process, recording->processes)
        print_process(results, *process);
    results_free(results);
    recording_close(recording);
    return whole ? EXIT_CLEAN : EXIT_INCOMPLETE;
}
