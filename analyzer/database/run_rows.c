#include "analyzer/database/rows.h"

#include "analyzer/database/attribution.h"
#include "analyzer/model/public_names.h"
#include "support/secrets.h"

enum {
    TIMEOUT_STATUS = 124,
};

/* NULL if there is none with this id. */
static const struct launch *launch_that_ran(const struct row_writer *writer,
                                            const struct process *process, uint64_t id) {
    const struct launch *launch = find_launch(process, id);
    return launch && !result_of(writer->results, launch)->has_failed ? launch : NULL;
}

static bool is_internal_gap(struct row_writer *writer, const struct launch *launch, unsigned bit) {
    const uint32_t is_set = UINT32_C(1) << 31; /* No gap has this bit. */
    struct digest kind = {(uintptr_t)launch->kernel,
                          result_of(writer->results, launch)->global_gaps};
    uint64_t key = digest_chained(kind, launch->frame).low;
    if (!map_get(&writer->internal_gaps, key))
        map_put(&writer->internal_gaps, key, internal_gaps(writer->results, launch) | is_set);
    return map_get(&writer->internal_gaps, key) >> bit & 1;
}

static void write_launch(struct row_writer *writer, const struct launch *launch, uint64_t process) {
    const uint64_t *grid = launch->layout->grid;
    const uint64_t *block = launch->config->block;
    const struct launch_result *result = result_of(writer->results, launch);
    struct value kernel = kernel_row(writer, launch->kernel);
    execute(writer->database,
            "INSERT INTO launches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(launch->ordinal), number(process), kernel,
                   frame_row(writer, launch->frame), number(grid[0]), number(grid[1]),
                   number(grid[2]), number(block[0]), number(block[1]), number(block[2]),
                   number(result->warp_events),
                   number(launch->layout->blocks ? launch->layout->recorded_blocks
                                                 : grid[0] * grid[1] * grid[2]),
                   text(launch->config->only_space ? space_name(launch->config->only_space) : NULL),
                   number(is_cut_by_limit(launch, result->gaps)), number(launch->id),
                   number_if(launch->original, sender_of(launch)->ordinal)));
    FOR_EACH_BIT (bit, reported_gaps(writer->results, launch))
        execute(writer->database, "INSERT INTO gaps VALUES (?, ?, ?, ?)",
                VALUES(number(launch->ordinal), text(gap_reason(bit)),
                       number(gaps_hide_order(1U << bit)),
                       number(is_internal_gap(writer, launch, bit))));
}

enum partial_reason {
    IS_WHOLE,
    BY_SIZE,
    BY_BLOCKS,
    BY_SPACE,
    REASON_COUNT,
};

struct launch_count {
    uint64_t launches, repeats;
};

static enum partial_reason partial_reason_of(const struct launch *launch, uint32_t gaps) {
    if (is_cut_by_limit(launch, gaps))
        return BY_SIZE;
    if (launch->layout->recorded_blocks < launch->layout->blocks)
        return BY_BLOCKS;
    return launch->config->only_space ? BY_SPACE : IS_WHOLE;
}

static void write_launches(struct row_writer *writer, const struct process *process, uint64_t id) {
    static const char *const reasons[REASON_COUNT] = {NULL, "size", "blocks", "space"};
    struct launch_count *counts = zeroed(process->kernels.count * REASON_COUNT, sizeof *counts);
    FOR_EACH (launch, process->launches) {
        const struct launch_result *result = result_of(writer->results, launch);
        if (result->has_failed)
            continue;
        write_launch(writer, launch, id);
        struct launch_count *count =
            &counts[launch->kernel->index * REASON_COUNT + partial_reason_of(launch, result->gaps)];
        count->launches++;
        count->repeats += launch->original != NULL;
    }
    for (size_t i = 0; i < process->kernels.count * REASON_COUNT; i++)
        if (counts[i].launches)
            execute(writer->database, "INSERT INTO launch_counts VALUES (?, ?, ?, ?)",
                    VALUES(kernel_row(writer, process->kernels.items[i / REASON_COUNT]),
                           text(reasons[i % REASON_COUNT]), number(counts[i].launches),
                           number(counts[i].repeats)));
    discard(counts);
}

static void write_omissions(struct row_writer *writer, const struct kernel *kernel) {
    for (unsigned reason = RT_OMITTED_BY_NAME; reason < OMISSION_COUNT; reason++) {
        if (!kernel->omitted[reason])
            continue;
        struct value row = kernel_row(writer, kernel);
        execute(writer->database,
                "INSERT INTO omissions VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
                " SET launches = launches + excluded.launches",
                VALUES(row, text(omission_name(reason)), number(kernel->omitted[reason])));
    }
}

static void write_digests(struct row_writer *writer, const struct process *process) {
    FOR_EACH (digest, process->probes.digests) {
        const struct launch *launch = launch_that_ran(writer, process, digest->launch);
        if (launch)
            execute(
                writer->database, "INSERT OR IGNORE INTO launch_digests VALUES (?, ?, ?)",
                VALUES(number(launch->ordinal), number(digest->values), number(digest->placement)));
    }
}

/* Threads of one block with consecutive numbers, which wait at one place. */
struct thread_range {
    uint32_t launch, frame, location;
    uint32_t block, first, last;
};

struct thread_ranges {
    VECTOR(struct thread_range) list;
};

static void add_waiter(struct thread_ranges *ranges, const struct launch *launch,
                       const struct rt_waiter *waiter) {
    if (!launch || waiter->block >= launch->layout->blocks || waiter->warp >= launch->layout->warps)
        return;
    size_t place = map_get(&launch->kernel->code.site_index, waiter->site);
    struct site site = place ? launch->kernel->sites.items[place - 1] : (struct site){0};
    FOR_EACH_BIT (lane,
                  (uint32_t)waiter->lanes & lanes_of_warp(launch->layout, (unsigned)waiter->warp)) {
        uint32_t thread = (uint32_t)waiter->warp * RT_WARP_LANES + lane;
        PUSH(ranges->list) = (struct thread_range){
            launch->ordinal, site.frame, site.location, (uint32_t)waiter->block, thread, thread};
    }
}

static int compare_groups(const struct thread_range *a, const struct thread_range *b) {
    int order = COMPARE(a->launch, b->launch);
    order = order ? order : COMPARE(a->block, b->block);
    return order ? order : COMPARE(a->location, b->location);
}

static int compare_ranges(const void *left, const void *right) {
    const struct thread_range *a = left;
    const struct thread_range *b = right;
    int order = compare_groups(a, b);
    return order ? order : COMPARE(a->first, b->first);
}

static void write_waiters(struct row_writer *writer, const struct process *process) {
    struct thread_ranges ranges = {0};
    FOR_EACH (waiter, process->coverage.waiters)
        add_waiter(&ranges, launch_that_ran(writer, process, waiter->launch), waiter);
    SORT(ranges.list, compare_ranges);
    FOR_EACH (range, ranges.list) {
        struct thread_range *next = range + 1;
        if (next < ranges.list.items + ranges.list.count && compare_groups(range, next) == 0 &&
            next->first <= range->last + 1) {
            next->first = range->first;
            continue;
        }
        execute(writer->database, "INSERT INTO waiters VALUES (?, ?, ?, ?, ?)",
                VALUES(number(range->launch),
                       frame_row(writer, user_frame(writer->locations, range->frame)),
                       number(range->block), number(range->first), number(range->last)));
    }
    RELEASE(ranges.list);
}

static void write_stalls(struct row_writer *writer, const struct process *process) {
    FOR_EACH (stall, process->coverage.stalls) {
        const struct launch *launch = launch_that_ran(writer, process, stall->launch);
        if (launch)
            execute(writer->database, "INSERT OR IGNORE INTO stalls VALUES (?, ?)",
                    VALUES(number(launch->ordinal), text(stall_cause_name(stall->cause))));
    }
    write_waiters(writer, process);
}

static void write_process(struct row_writer *writer, const struct process *process, uint64_t id) {
    execute(writer->database, "INSERT INTO processes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(id), number(process->pid), text(process->program),
                   text_unless_empty(process->device), text_unless_empty(process->host),
                   number_if(process->rank, process->rank - 1),
                   number(process->coverage.is_stopped), number(process->coverage.last_dropped),
                   number(process->shares_memory)));
    write_launches(writer, process, id);
    FOR_EACH (kernel, process->kernels)
        write_omissions(writer, *kernel);
    write_digests(writer, process);
    write_stalls(writer, process);
}

void write_run(struct row_writer *writer) {
    const struct recording *recording = writer->results->recording;
    struct database *database = writer->database;
    char *command = format_text("%s", recording->run.command);
    hide_secrets(command); /* An older recorder has left them in. */
    execute(database, "INSERT INTO recording VALUES (?, ?, ?, ?, ?, ?)",
            VALUES(text(command), number_if(recording->has_exit, recording->exit.status),
                   text(recording->run.version), text(PACKAGE_VERSION),
                   text_unless_empty(recording->run.selection),
                   number(recording->exit.status == TIMEOUT_STATUS && recording->exit.signal)));
    free(command);
    FOR_EACH (problem, writer->results->problems.texts)
        execute(database, "INSERT INTO problems VALUES (?)", VALUES(text(*problem)));
    for (size_t i = 0; i < recording->processes.count; i++)
        write_process(writer, recording->processes.items[i], i + 1);
}
