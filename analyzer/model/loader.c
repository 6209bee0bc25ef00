/* Reads the records of one part into the model. It turns their ids into indexes, and refuses those
 * that are beyond the limits. */
#include "analyzer/model/loader.h"

#include "analyzer/base/reading.h"
#include "analyzer/model/limits.h"
#include "analyzer/model/owners.h"
#include "analyzer/model/repeats.h"
#include "analyzer/model/static_accesses.h"

struct loader {
    struct recording *recording;
    const struct prefix *prefix;
    struct process *process;
    struct map frames, stacks; /* From ids to indexes of frames. */
    struct map depths;         /* From a frame's id to 1 + the number of its callers. */
    struct map sections;       /* From ids in the part to those in the recording. */
    struct map kernels;        /* By their ids. */
    struct digest records;     /* Of the chunks so far. */
    struct mappings mappings;
    struct config_builder configs;
    struct map conditionals; /* From a place in a graph to 1 + the index of its launch. */
    bool takes_profile, has_launched, is_beyond_prefix;
};

/* One that has no record yet is made. */
static struct kernel *kernel_of(struct loader *loader, uint64_t id) {
    struct kernel *kernel = map_get_item(&loader->kernels, id);
    if (!kernel) {
        kernel = uninitialised(1, sizeof *kernel);
        *kernel = (struct kernel){id, loader->process->kernels.count, .gaps = GAP_UNKNOWN_SITE};
        PUSH(loader->process->kernels) = kernel;
        map_put_item(&loader->kernels, id, kernel);
    }
    return kernel;
}

static void load_frame(struct loader *loader, struct rt_frame frame) {
    struct locations *locations = &loader->recording->locations;
    map_put(&loader->depths, frame.id, map_get(&loader->depths, frame.caller) + 1);
    frame.caller = map_get(&loader->frames, frame.caller);
    map_put(&loader->frames, frame.id, (uint32_t)locations->frames.count);
    add_frame(locations, &frame);
}

static void add_stack(struct loader *loader, const struct rt_stack *stack) {
    uint32_t frame = map_get(&loader->frames, stack->frame);
    if (frame)
        map_put(&loader->stacks, stack->id, frame);
}

static void add_section(struct loader *loader, struct rt_section section) {
    struct recording *recording = loader->recording;
    uint64_t id = section.id;
    section.id = recording->sections.count + 1;
    section.outer = map_get(&loader->sections, section.outer);
    PUSH(recording->sections) = section;
    if (id)
        map_put(&loader->sections, id, (uint32_t)section.id);
}

static uint64_t *section_of_record(struct rt_record *record) {
    switch (record->kind) {
    case RT_RECORD_LAUNCH:
        return &record->launch.section;
    case RT_RECORD_TRANSFER:
        return &record->transfer.section;
    case RT_RECORD_ALLOCATION:
        return &record->allocation.section;
    case RT_RECORD_FREE:
        return &record->free.section;
    case RT_RECORD_SUBALLOCATION:
        return &record->suballocation.section;
    case RT_RECORD_API_ERROR:
        return &record->api_error.section;
    case RT_RECORD_HOST_ACCESS:
        return &record->host_access.section;
    default:
        return NULL;
    }
}

static void renumber_section(const struct loader *loader, struct rt_record *record) {
    uint64_t *id = section_of_record(record);
    if (id && *id)
        *id = map_get(&loader->sections, *id);
}

static void add_kernel(struct loader *loader, const struct rt_kernel *record) {
    struct kernel *kernel = kernel_of(loader, record->id);
    kernel->name = record->name;
    kernel->engine = record->engine;
    kernel->flags = record->flags;
    kernel->engine_reason = record->engine_reason;
    kernel->gaps = gaps_of_kernel(record->unrecorded) |
                   (kernel->code.step_count == record->steps ? 0 : GAP_UNKNOWN_SITE);
    kernel->shared_start = record->shared_start;
    kernel->shared_end = record->shared_end;
    kernel->shared_slack = record->shared_slack;
}

static enum location_use use_of(uint64_t operation) {
    if (operation == RT_OP_ASYNC_COPY)
        return USE_READ | USE_WRITE;
    return operation == RT_OP_LOAD ? USE_READ : operation < RT_OP_BARRIER ? USE_WRITE : USE_OTHER;
}

static void add_site(struct loader *loader, const struct rt_site *record) {
    struct kernel *kernel = kernel_of(loader, record->kernel);
    uint32_t frame = map_get(&loader->frames, record->frame);
    if (!frame)
        return; /* Its chunk is lost. Without the site, its launches go unchecked. */
    PUSH(kernel->sites) = (struct site){
        .frame = frame,
        .location = locate(&loader->recording->locations, frame, use_of(record->operation)),
        .operation = (uint8_t)record->operation,
        .space = (uint8_t)record->space,
        .flags = (uint32_t)record->flags,
        .pointer = (uint32_t)record->pointer,
        .value = record->value,
        .scope = (uint8_t)(record->scope < RT_SCOPE_SYSTEM ? record->scope : RT_SCOPE_SYSTEM),
    };
    kernel->has_compare_and_swap |= record->operation == RT_OP_COMPARE_AND_SWAP;
    kernel->has_pointers |= record->pointer || (record->flags & RT_SITE_DECIDING);
    map_put(&kernel->code.site_index, record->key, (uint32_t)kernel->sites.count);
}

static void add_code_record(struct loader *loader, const struct rt_record *record) {
    if (record->kind == RT_RECORD_FRAME)
        load_frame(loader, record->frame);
    else if (record->kind == RT_RECORD_STACK)
        add_stack(loader, &record->stack);
    else if (record->kind == RT_RECORD_KERNEL)
        add_kernel(loader, &record->kernel);
    else if (record->kind == RT_RECORD_SITE)
        add_site(loader, &record->site);
    else if (record->kind == RT_RECORD_CONSTANT_READ)
        add_constant_read(kernel_of(loader, record->constant_read.kernel), &record->constant_read);
    else if (record->kind == RT_RECORD_TENSOR_USE)
        add_tensor_use(kernel_of(loader, record->tensor_use.kernel), &record->tensor_use);
    else if (record->kind == RT_RECORD_STEP &&
             !code_table_add_step(&kernel_of(loader, record->step.kernel)->code, &record->step))
        end_without_memory();
}

/* A launch keeps its number in the run, however many before it are gone. */
static uint32_t next_ordinal(struct loader *loader, const struct rt_launch *record) {
    uint32_t *count = &loader->recording->launch_count;
    if (!loader->has_launched && loader->process->coverage.last_dropped &&
        record->id - 1 < UINT32_MAX / 2 - *count)
        *count += (uint32_t)(record->id - 1);
    loader->has_launched = true;
    return ++*count;
}

static void count_omission(struct loader *loader, const struct rt_launch *record) {
    uint64_t reason = record->omission < OMISSION_COUNT ? record->omission : OMISSION_COUNT - 1;
    kernel_of(loader, record->kernel)->omitted[reason] +=
        record->id > loader->process->coverage.last_dropped;
    next_ordinal(loader, record);
}

static uint64_t place_in_graph(const struct rt_launch *record) {
    return digest_of(&record->graph, sizeof record->graph).low;
}

/* The record of a run is written as its events arrive, so later calls may stand before it. */
static void place_conditional(struct loader *loader, const struct rt_launch *record,
                              struct launch *launch, struct launch_config *config) {
    uint64_t place = place_in_graph(record);
    uint32_t number = map_get(&loader->conditionals, place);
    if (record->flags & RT_LAUNCH_CONDITIONAL) {
        launch->seems_failed = true;
        map_put(&loader->conditionals, place, launch->index + 1);
    } else if (number) {
        const struct launch *kernel = &loader->process->launches.items[number - 1];
        launch->memory_events = kernel->memory_events;
        config->arguments_of = arguments_of(kernel);
        config->aliases = kernel->config->aliases;
        config->alias_count = kernel->config->alias_count;
    }
}

static void add_launch(struct loader *loader, const struct rt_launch *record) {
    struct process *process = loader->process;
    update_aliases(&loader->mappings, process);
    struct launch launch = {
        .process = process,
        .kernel = kernel_of(loader, record->kernel),
        .id = record->id,
        .graph_launch = record->graph.launch,
        .trace_digest = digest_chained(loader->records, record->id),
        .index = (uint32_t)process->launches.count,
        .ordinal = next_ordinal(loader, record),
        .frame = (uint32_t)record->stack,
        .section = (uint32_t)record->section,
        .memory_events = (uint32_t)process->memory_events.count,
    };
    struct launch_config *config = begin_config(&loader->configs, process, record, launch.kernel);
    config->aliases = loader->mappings.aliases;
    config->alias_count = loader->mappings.alias_count;
    if (record->flags & (RT_LAUNCH_CONDITIONAL | RT_LAUNCH_CONDITIONAL_RUN))
        place_conditional(loader, record, &launch, config);
    PUSH_LONG(process->launches) = launch;
    if (!find_launch(process, record->id))
        map_put(&process->launch_index, record->id, (uint32_t)process->launches.count);
}

static void fail_launch(struct process *process, uint64_t id) {
    const struct launch *launch = find_launch(process, id);
    if (launch)
        process->launches.items[launch->index].seems_failed = true;
}

static void add_variable(struct loader *loader, const struct rt_variable *variable) {
    if (variable->space == RT_SPACE_SHARED) {
        struct kernel *kernel = kernel_of(loader, variable->kernel);
        PUSH(kernel->shared_variables) = *variable;
    } else {
        PUSH_LONG(loader->process->memory_events) = (struct region){
            variable->address, variable->size, variable->name, .memory = RT_MEMORY_DEVICE};
    }
}

static void add_limit(struct loader *loader, const struct rt_limit *limit) {
    struct process *process = loader->process;
    if (limit->kind != RT_LIMIT_DROPPED) {
        process->coverage.is_stopped = true;
        return;
    }
    if (limit->launch > process->coverage.last_dropped)
        process->coverage.last_dropped = limit->launch;
    add_call(process, &loader->mappings,
             &(struct rt_record){RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WRITES}});
}

static void add_probe_record(struct loader *loader, struct rt_record record) {
    struct probes *probes = &loader->process->probes;
    if (record.kind == RT_RECORD_DIGEST) {
        PUSH(probes->digests) = record.digest;
    } else if (record.kind == RT_RECORD_COMPARED) {
        PUSH(probes->compared) = record.compared;
    } else if (record.kind == RT_RECORD_PASS) {
        PUSH(probes->passes) = record.pass;
    } else {
        for (size_t side = 0; side < 2; side++)
            record.clash.frames[side] = map_get(&loader->frames, record.clash.frames[side]);
        PUSH(probes->clashes) = record.clash;
    }
}

static void add_process_record(struct loader *loader, const struct rt_record *record) {
    struct process *process = loader->process;
    switch (record->kind) {
    case RT_RECORD_PROCESS:
        process->pid = record->process.pid;
        process->program = record->process.program;
        process->host = record->process.host;
        process->rank = record->process.rank;
        process->has_all_submissions = record->process.kinds >> RT_RECORD_UNSEEN & 1;
        process->has_suballocations = record->process.kinds >> RT_RECORD_SUBALLOCATION & 1;
        process->checks_leaks = record->process.flags & RT_PROCESS_CHECKS_LEAKS;
        break;
    case RT_RECORD_CONTEXT:
        process->device = record->context.device;
        process->first_context =
            process->first_context ? process->first_context : record->context.id;
        break;
    case RT_RECORD_VARIABLE:
        add_variable(loader, &record->variable);
        break;
    case RT_RECORD_LAUNCH:
        (record->launch.omission ? count_omission : add_launch)(loader, &record->launch);
        break;
    case RT_RECORD_LAUNCH_FAILED:
        fail_launch(process, record->launch_failed.launch);
        break;
    case RT_RECORD_MOVE:
        add_move(&loader->configs, process, &record->move);
        break;
    case RT_RECORD_FAULT:
        PUSH(process->faults) = record->fault;
        break;
    case RT_RECORD_TENSOR_ARGUMENT:
        add_tensor_argument(process, &record->tensor_argument);
        break;
    case RT_RECORD_TENSOR_MAP:
        PUSH(process->tensor_maps) = record->tensor_map;
        map_put(&process->tensor_map_index, record->tensor_map.fingerprint,
                (uint32_t)process->tensor_maps.count);
        break;
    case RT_RECORD_API_ERROR:
        PUSH(process->api_errors) = record->api_error;
        break;
    case RT_RECORD_API_OUTCOME:
        PUSH(process->api_outcomes) = record->api_outcome;
        break;
    case RT_RECORD_EXCERPT:
        excerpts_add(&loader->recording->excerpts, &record->excerpt);
        break;
    case RT_RECORD_SECTION:
        add_section(loader, record->section);
        break;
    case RT_RECORD_LIMIT:
        add_limit(loader, &record->limit);
        break;
    case RT_RECORD_STALL:
        PUSH(process->coverage.stalls) = record->stall;
        break;
    case RT_RECORD_WAITER:
        PUSH(process->coverage.waiters) = record->waiter;
        break;
    case RT_RECORD_DIGEST:
    case RT_RECORD_CLASH:
    case RT_RECORD_COMPARED:
    case RT_RECORD_PASS:
        add_probe_record(loader, *record);
        break;
    default:
        add_code_record(loader, record);
    }
    add_call(process, &loader->mappings, record);
}

/* Each launcher counts those that it has seen join. */
static void add_run(struct recording *recording, struct rt_run run) {
    if (!*recording->run.version)
        recording->run = run;
    if (run.launchers > recording->run.launchers)
        recording->run.launchers = run.launchers;
}

static void add_exit(struct recording *recording, struct rt_exit exit) {
    uint64_t parts = recording->exit.parts + exit.parts;
    if (!recording->exit.status)
        recording->exit = exit;
    recording->exit.parts = parts;
    recording->exit_count++;
}

/* Launchers that share a trace have one profile. */
static void add_run_record(struct loader *loader, const struct rt_record *record) {
    struct recording *recording = loader->recording;
    if (record->kind == RT_RECORD_RUN)
        add_run(recording, record->run);
    else if (record->kind == RT_RECORD_EXIT)
        add_exit(recording, record->exit);
    else if (record->kind == RT_RECORD_TIMING && loader->takes_profile)
        PUSH(recording->timings) = record->timing;
    else if (record->kind == RT_RECORD_SAMPLES && loader->takes_profile)
        PUSH(recording->samples) = record->samples;
}

/* Beyond the prefix, only what may tell more about the calls within it is taken. */
static bool is_skipped(struct loader *loader, struct rt_record *record) {
    if (!loader->prefix)
        return false;
    const struct rt_launch *launch = record->kind == RT_RECORD_LAUNCH ? &record->launch : NULL;
    if (launch && (launch->flags & RT_LAUNCH_CONDITIONAL_RUN) &&
        map_get(&loader->conditionals, place_in_graph(launch)))
        return false;
    loader->is_beyond_prefix = loader->is_beyond_prefix || ends_prefix(loader->prefix, record);
    if (loader->is_beyond_prefix && launch && launch->id < loader->process->first_unread)
        loader->process->first_unread = launch->id;
    return loader->is_beyond_prefix && (is_call(record->kind) || stack_of_call(record));
}

static void add_record(struct loader *loader, struct rt_record *record) {
    struct recording *recording = loader->recording;
    if (record->kind == RT_RECORD_FAILURE) {
        recording->has_failure = true;
        if (loader->process)
            loader->process->has_all_submissions = false;
        add_problem(&recording->problems,
                    format_text("recording failed: %s", record->failure.message));
    } else if (!loader->process) {
        add_run_record(loader, record);
    } else if (!is_skipped(loader, record)) {
        renumber_section(loader, record);
        add_process_record(loader, record);
    }
}

/* NULL, or why the record and the rest of its chunk are refused. */
static const char *fault_of(const struct loader *loader, const struct rt_record *record) {
    if (record->kind == RT_RECORD_TRANSFER)
        return excess_of_transfer(&record->transfer);
    if (record->kind == RT_RECORD_FRAME &&
        map_get(&loader->depths, record->frame.caller) >= limits.frame_depth)
        return "a stack is deeper than racetape supports";
    if (record->kind == RT_RECORD_LAUNCH && loader->process &&
        find_launch(loader->process, record->launch.id))
        return "two launches have one id";
    return NULL;
}

static bool has_text(const struct rt_record *record) {
    if (is_call(record->kind) || record->kind == RT_RECORD_MOVE)
        return false; /* Most are one of these. */
    struct rt_field field;
    for (size_t i = 0; rt_record_field(record, i, &field); i++)
        if (field.text)
            return true;
    return false;
}

/* Its strings point into a copy, so that the chunk need not stay. */
static enum rt_status next_record(struct recording *recording, struct rt_cursor *cursor,
                                  struct rt_record *record) {
    const uint8_t *start = cursor->next;
    enum rt_status status = rt_next_record(cursor, record);
    if (status != RT_OK || !has_text(record))
        return status;
    size_t size = (size_t)(cursor->next - start);
    const uint8_t *copy = PUSH(recording->texts) = memcpy(uninitialised(size, 1), start, size);
    return rt_next_record(&(struct rt_cursor){copy, copy + size}, record);
}

static bool load_chunk(struct loader *loader, const struct rt_part *part,
                       const struct rt_chunk *chunk) {
    uint8_t *content = uninitialised(chunk->size, 1);
    const struct chunk_source *source = &loader->recording->source;
    enum rt_status status = source->read
                                ? source->read(source->context, chunk, content)
                                : read_chunk(loader->recording->trace, part, chunk, content);
    loader->records = digest_chained(loader->records, status == RT_OK ? chunk->checksum : 0);
    struct rt_cursor cursor = {content,
                               content + (chunk->kind == RT_CHUNK_RECORDS ? chunk->size : 0)};
    struct rt_record record;
    const char *fault = NULL;
    while (status == RT_OK &&
           (status = next_record(loader->recording, &cursor, &record)) == RT_OK &&
           !(fault = fault_of(loader, &record))) {
        add_record(loader, &record);
    }
    if (status != RT_END)
        add_chunk_problem(&loader->recording->problems, part, chunk,
                          fault ? fault : rt_status_text(status));
    discard(content);
    return status == RT_END;
}

/* A stack's record may follow those that name it. */
static void resolve_stacks(const struct loader *loader) {
    FOR_EACH (launch, loader->process->launches)
        launch->frame = map_get(&loader->stacks, launch->frame);
    FOR_EACH (region, loader->process->memory_events)
        region->frame = map_get(&loader->stacks, region->frame);
    FOR_EACH (error, loader->process->api_errors)
        error->stack = map_get(&loader->stacks, error->stack);
    FOR_EACH (outcome, loader->process->api_outcomes)
        outcome->stack = map_get(&loader->stacks, outcome->stack);
    FOR_EACH (call, loader->process->calls) {
        uint64_t *stack = stack_of_call(call);
        if (stack && *stack)
            *stack = map_get(&loader->stacks, *stack);
    }
}

/* From this launch id on, the sum over the chunks changes by so much. */
struct change {
    uint64_t launch;
    struct digest by;
};

static int compare_changes(const void *left, const void *right) {
    return COMPARE(((const struct change *)left)->launch, ((const struct change *)right)->launch);
}

/* Adds the chunks to their digests, and then finds the originals. */
static void complete_launches(struct process *process) {
    VECTOR(struct change) changes = {0};
    for (size_t i = 0; i < process->part->chunk_count; i++) {
        const struct rt_chunk *chunk = &process->part->chunks[i];
        if (chunk->kind != RT_CHUNK_PACKETS)
            continue;
        struct digest by =
            digest_chained((struct digest){chunk->checksum, chunk->segment}, chunk->offset);
        PUSH(changes) = (struct change){launches_of_chunk(chunk).start, by};
        PUSH(changes) = (struct change){launches_of_chunk(chunk).end, {-by.low, -by.high}};
    }
    SORT(changes, compare_changes);
    struct digest sum = {0};
    size_t next = 0;
    FOR_EACH (launch, process->launches) {
        for (; next < changes.count && changes.items[next].launch <= launch->id; next++)
            sum = digest_sum(sum, changes.items[next].by);
        launch->trace_digest = digest_sum(launch->trace_digest, sum);
        launch->seems_failed |= launch->id <= process->coverage.last_dropped;
        find_original(process, launch);
    }
    RELEASE(changes);
}

void load_part(struct recording *recording, const struct rt_part *part,
               const struct prefix *prefix) {
    const char *excess = excess_of_part(part);
    if (excess) {
        add_problem(&recording->problems,
                    format_text("%s: not read, since %s", part->name, excess));
        return;
    }
    struct loader loader = {recording, prefix, .takes_profile = !recording->timings.count};
    if (!rt_is_run_part(part->name)) {
        loader.process = zeroed(1, sizeof *loader.process);
        *loader.process = (struct process){recording->processes.count,
                                           part,
                                           (uint32_t)recording->locations.frames.count,
                                           .program = "",
                                           .device = "",
                                           .host = "",
                                           .first_unread = UINT64_MAX,
                                           .first_sending = prefix ? prefix->first_sending : 0};
        PUSH(recording->processes) = loader.process;
    }
    bool has_all = !part->missing_chunks;
    for (size_t i = 0; i < part->chunk_count; i++)
        if (part->chunks[i].kind != RT_CHUNK_PACKETS)
            has_all &= load_chunk(&loader, part, &part->chunks[i]);
    if (loader.process) {
        loader.process->frame_count =
            (uint32_t)recording->locations.frames.count - loader.process->first_frame;
        end_configs(&loader.configs, loader.process);
        resolve_stacks(&loader);
        FOR_EACH (kernel, loader.process->kernels)
            find_step_traits(*kernel);
        find_whole_tensors(loader.process, &recording->locations);
        find_late_owners(loader.process, &recording->locations);
        complete_launches(loader.process);
        loader.process->has_all_submissions &= has_all;
    }
    map_release(&loader.frames);
    map_release(&loader.stacks);
    map_release(&loader.depths);
    map_release(&loader.sections);
    map_release(&loader.kernels);
    map_release(&loader.conditionals);
    mappings_release(&loader.mappings);
}
