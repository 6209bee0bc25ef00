#include "analyzer/database/run_rows.h"

#include "analyzer/base/names.h"
#include "analyzer/database/stall_rows.h"

enum {
    TIMEOUT_STATUS = 124,
};

char *kernel_name(const struct kernel *kernel) {
    return demangle(kernel->name ? kernel->name : "(unknown)");
}

const char *engine_name(uint64_t engine) {
    return engine == RT_ENGINE_INLINE ? "inline" : engine == RT_ENGINE_BINARY ? "binary" : NULL;
}

const char *space_name(uint64_t space) {
    return space == RT_SPACE_SHARED ? "shared" : space == RT_SPACE_GLOBAL ? "global" : "none";
}

/* Kernels of one name share a row, although their modules or processes may differ. */
static void write_kernel(struct database *database, struct kernel *kernel) {
    if (kernel->row)
        return;
    char *name = kernel_name(kernel);
    char *shortened = short_name(name);
    kernel->row =
        (uint32_t)execute(database,
                          "INSERT INTO kernels VALUES (NULL, ?1, ?2, ?3, ?4)"
                          " ON CONFLICT DO UPDATE SET engine_reason = coalesce(engine_reason, ?3),"
                          " engine = iif(engine != ?2, 'both', coalesce(engine, ?2)) RETURNING id",
                          VALUES(text(name), text(engine_name(kernel->engine)),
                                 text_unless_empty(kernel->engine_reason), text(shortened)));
    free(shortened);
    free(name);
}

static void write_launch(const struct frame_rows *frames, const struct launch *launch,
                         uint64_t process) {
    const uint64_t *grid = launch->record.grid;
    const uint64_t *block = launch->record.block;
    write_kernel(frames->database, launch->kernel);
    execute(frames->database,
            "INSERT INTO launches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(launch->ordinal), number(process), number(launch->kernel->row),
                   frame_row(frames, launch->frame), number(grid[0]), number(grid[1]),
                   number(grid[2]), number(block[0]), number(block[1]), number(block[2]),
                   number(launch->warp_events),
                   number(launch->blocks ? launch->recorded_blocks : grid[0] * grid[1] * grid[2]),
                   text(launch->record.only_space ? space_name(launch->record.only_space) : NULL),
                   number(is_cut_by_limit(launch)), number(launch->record.id)));
    FOR_EACH_BIT (bit, reported_gaps(launch))
        execute(frames->database, "INSERT INTO gaps VALUES (?, ?, ?)",
                VALUES(number(launch->ordinal), text(gap_reason(bit)),
                       number(gaps_hide_order(1U << bit))));
}

static void write_omissions(struct database *database, struct kernel *kernel) {
    for (unsigned reason = RT_OMITTED_BY_NAME; reason < OMISSION_COUNT; reason++) {
        if (!kernel->omitted[reason])
            continue;
        write_kernel(database, kernel);
        execute(database,
                "INSERT INTO omissions VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
                " SET launches = launches + excluded.launches",
                VALUES(number(kernel->row), text(omission_name(reason)),
                       number(kernel->omitted[reason])));
    }
}

static void write_digests(struct database *database, const struct process *process) {
    FOR_EACH (digest, process->probes.digests) {
        const struct launch *launch = find_launch(process, digest->launch);
        if (launch && !launch->failed)
            execute(
                database, "INSERT OR IGNORE INTO launch_digests VALUES (?, ?, ?)",
                VALUES(number(launch->ordinal), number(digest->values), number(digest->placement)));
    }
}

static void write_process(const struct frame_rows *frames, const struct process *process,
                          uint64_t id) {
    execute(frames->database, "INSERT INTO processes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(id), number(process->pid), text(process->program),
                   text_unless_empty(process->device), text_unless_empty(process->host),
                   number_if(process->rank, process->rank - 1),
                   number(process->coverage.is_stopped), number(process->coverage.last_dropped)));
    FOR_EACH (launch, process->launches)
        if (!launch->failed)
            write_launch(frames, launch, id);
    FOR_EACH (kernel, process->kernels)
        write_omissions(frames->database, *kernel);
    write_digests(frames->database, process);
    write_stalls(frames, process);
}

void write_run(const struct frame_rows *frames, const struct recording *recording) {
    struct database *database = frames->database;
    execute(database, "INSERT INTO recording VALUES (?, ?, ?, ?, ?, ?)",
            VALUES(text(recording->run.command),
                   number_if(recording->has_exit, recording->exit.status),
                   text(recording->run.version), text(PACKAGE_VERSION),
                   text_unless_empty(recording->run.selection),
                   number(recording->exit.status == TIMEOUT_STATUS && recording->exit.signal)));
    FOR_EACH (problem, recording->problems)
        execute(database, "INSERT INTO problems VALUES (?)", VALUES(text(*problem)));
    for (size_t i = 0; i < recording->processes.count; i++)
        write_process(frames, recording->processes.items[i], i + 1);
}
