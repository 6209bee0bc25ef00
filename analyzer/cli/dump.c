#include "analyzer/base/reading.h"
#include "analyzer/base/text.h"
#include "analyzer/cli/arguments.h"
#include "analyzer/cli/commands.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/reader/blocks.h"
#include "support/message.h"
#include "support/secrets.h"

#include <inttypes.h>
#include <string.h>

static const struct syntax syntax = {
    .usage = "TRACE",
    .purpose = "Print every record and event of a trace, one on each line.",
    .operands = 1,
};

static bool is_hexadecimal(const char *field) {
    static const char *const fields[] = {
        "address", "key",       "offset", "stream",    "unrecorded", "kinds",       "source",
        "target",  "event",     "graph",  "from",      "to",         "fingerprint", "code_hash",
        "values",  "placement", "value",  "values[0]", "values[1]",  "physical"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strcmp(field, fields[i]) == 0)
            return true;
    return false;
}

static void print_record(const struct rt_record *record) {
    fputs(rt_record_name(record), stdout);
    struct rt_field field;
    for (size_t i = 0; rt_record_field(record, i, &field); i++) {
        printf(" %s=", field.name);
        if (field.text) {
            char *value = valid_text(field.text);
            if (record->kind == RT_RECORD_RUN && field.text == record->run.command)
                hide_secrets(value);
            putchar('"');
            print_text(stdout, value);
            putchar('"');
            free(value);
        } else {
            printf(is_hexadecimal(field.name) ? "0x%" PRIx64 : "%" PRIu64, field.number);
        }
    }
    putchar('\n');
}

static void print_records(struct results *results, const struct rt_part *part) {
    fputs("part ", stdout);
    print_text(stdout, part->name);
    putchar('\n');
    for (const struct rt_chunk *chunk = part->chunks; chunk < part->chunks + part->chunk_count;
         chunk++) {
        if (chunk->kind != RT_CHUNK_RECORDS)
            continue;
        uint8_t *content = zeroed(chunk->size, 1);
        struct rt_cursor cursor = {content, content + chunk->size};
        struct rt_record record;
        enum rt_status status = read_chunk(results->recording->trace, part, chunk, content);
        if (status != RT_OK)
            add_chunk_problem(&results->problems, part, chunk, rt_status_text(status));
        while (status == RT_OK && rt_next_record(&cursor, &record) == RT_OK)
            print_record(&record);
        discard(content);
    }
}

static void print_access(const struct rt_event *event) {
    static const char *const directions[] = {"access", "read", "write", "atomic"};
    printf("%s %s address=0x%" PRIx64 " bytes=0x%x count=%" PRIu32 " stride=%" PRId32,
           directions[event->flags & (RT_ACCESS_READ | RT_ACCESS_WRITE)],
           event->flags & RT_ACCESS_SHARED ? "shared" : "global", event->address, event->byte_mask,
           event->count, event->stride);
    if (!event->shape.offsets)
        printf(" lane_stride=%" PRId32, event->shape.lane_stride);
    const char *separator = " lane_offsets=";
    FOR_EACH_BIT (lane, event->shape.offsets ? event->shape.lanes : 0) {
        printf("%s%" PRId64, separator, rt_lane_offset(&event->shape, lane));
        separator = ",";
    }
    fputs(event->flags & RT_ACCESS_SAME_VALUE ? " same_value" : "", stdout);
}

static void print_mbarrier(const struct rt_event *event) {
    static const char *const actions[] = {"unknown",      "init",   "arrive",   "drop",
                                          "track_copies", "expect", "transfer", "wait"};
    uint64_t action = rt_unpack(event->argument, RT_MBARRIER_ACTION);
    printf(" action=%s value=%" PRIu64 " address=0x%" PRIx64,
           actions[action < COUNT_OF(actions) ? action : 0],
           rt_unpack(event->argument, RT_MBARRIER_VALUE),
           rt_unpack(event->operands[1], RT_MBARRIER_ADDRESS));
    if (rt_unpack(event->operands[1], RT_MBARRIER_OPEN_PHASE))
        printf(" open_parity=%" PRIu64, rt_unpack(event->operands[1], RT_MBARRIER_OPEN_PHASE) - 1);
}

static void print_tensor_copy(const struct rt_event *event) {
    static const char *const actions[] = {"unknown", "load", "store", "reduce"};
    const uint64_t *operands = event->all_operands;
    uint32_t action = event->argument & ~(uint32_t)TENSOR_NOT_FOLLOWED;
    printf(" action=%s", actions[action < COUNT_OF(actions) ? action : 0]);
    if (event->operand_count >= RT_TENSOR_COORDINATES)
        printf(" fingerprint=0x%" PRIx64 " address=0x%" PRIx64 " mbarrier=0x%" PRIx64
               " receivers=0x%" PRIx64,
               operands[RT_TENSOR_FINGERPRINT], operands[RT_TENSOR_SHARED_ADDRESS],
               rt_unpack(operands[RT_TENSOR_MBARRIER], RT_MBARRIER_ADDRESS),
               rt_unpack(operands[RT_TENSOR_MBARRIER], RT_TENSOR_RECEIVERS));
    for (uint32_t i = RT_TENSOR_COORDINATES; i < event->operand_count; i++)
        printf("%s%" PRId64, i == RT_TENSOR_COORDINATES ? " coordinates=" : ",",
               rt_unpack_signed(operands[i], 0, 32));
    fputs(is_unfollowed_tensor_copy(event) ? " not_followed" : "", stdout);
}

static void print_operands(const struct rt_event *event) {
    const uint64_t *operands = event->operands;
    uint32_t argument = event->argument;
    switch (event->kind) {
    case RT_EVENT_BARRIER:
    case RT_EVENT_ARRIVE:
        printf(" id=%" PRIu64 " threads=%" PRIu64, rt_unpack(argument, RT_BARRIER_ID),
               rt_unpack(argument, RT_BARRIER_THREADS));
        break;
    case RT_EVENT_SYNCWARP:
        printf(" members=0x%08" PRIx64, operands[0]);
        break;
    case RT_EVENT_MALLOC:
        printf(" address=0x%" PRIx64 " size=%" PRIu64, operands[0], operands[1]);
        break;
    case RT_EVENT_FREE:
        printf(" address=0x%" PRIx64, operands[0]);
        break;
    case RT_EVENT_AWAIT_COPIES:
    case RT_EVENT_AWAIT_MATRICES:
        printf(" groups_left=%" PRIu32, argument);
        break;
    case RT_EVENT_DYNAMIC_SHARED:
        printf(" bytes=%" PRIu32, argument);
        break;
    case RT_EVENT_FENCE:
    case RT_EVENT_PUBLISH:
    case RT_EVENT_OBSERVE:
        printf(" scope=%" PRIu64 "%s%s%s", rt_unpack(argument, RT_ORDER_SCOPE),
               rt_unpack(argument, RT_FENCE_RELEASES) ? " releases" : "",
               rt_unpack(argument, RT_FENCE_ACQUIRES) ? " acquires" : "",
               rt_unpack(argument, RT_FENCE_UNCERTAIN) ? " uncertain" : "");
        break;
    case RT_EVENT_MBARRIER:
        print_mbarrier(event);
        break;
    case RT_EVENT_TENSOR_COPY:
        print_tensor_copy(event);
        break;
    case RT_EVENT_PROXY_FENCE:
        printf("%s%s", argument & RT_SPACE_SHARED ? " shared" : "",
               argument & RT_SPACE_GLOBAL ? " global" : "");
        break;
    case RT_EVENT_AWAIT_BULK:
        printf(" groups_left=%" PRIu64 "%s", rt_unpack(argument, RT_BULK_GROUPS_LEFT),
               rt_unpack(argument, RT_BULK_READS_ONLY) ? " reads_only" : "");
        break;
    case RT_EVENT_SIGNAL:
        printf(" barriers=0x%" PRIx32, argument);
        break;
    case RT_EVENT_RESUME:
        printf(" id=%" PRIu32, argument);
        break;
    default:
        break;
    }
    if (rt_has_ticket(event->kind))
        printf(" ticket=%" PRIu64, operands[0]);
}

static void print_event(const struct rt_event *event) {
    static const char *const names[] = {
        "access",         "barrier",     "syncwarp",        "exit",
        "malloc",         "free",        "commit_copies",   "await_copies",
        "dynamic_shared", "arrive",      "commit_matrices", "await_matrices",
        "fence",          "publish",     "observe",         "cluster_arrive",
        "cluster_wait",   "mbarrier",    "signal",          "resume",
        "tensor_copy",    "proxy_fence", "commit_bulk",     "await_bulk",
    };
    if (event->kind == RT_EVENT_ACCESS)
        print_access(event);
    else if (event->kind < COUNT_OF(names))
        fputs(names[event->kind], stdout);
    else
        printf("event kind=%d", (int)event->kind);
    print_operands(event);
    printf(" site=0x%" PRIx32 " lanes=0x%08" PRIx32 "\n", event->site, event->shape.lanes);
}

static bool print_block(void *events, const struct block *block, void *result) {
    (void)result;
    block_events_open(events, block);
    ((struct block_events *)events)->translates = false; /* Addresses as they were recorded. */
    for (unsigned warp = 0; warp < block->launch->layout->warps && !ferror(stdout); warp++) {
        printf("warp launch=%" PRIu64 " block=%" PRIu32 " warp=%u\n", block->launch->id,
               block->index, warp);
        uint32_t site = NO_SITE;
        for (const struct rt_event *event; (event = next_event(events, warp, &site));) {
            fputs("  ", stdout);
            print_event(event);
        }
    }
    return false;
}

static void print_blocks(struct results *results, const struct process *process) {
    struct launch_task *tasks = zeroed(process->launches.count, sizeof *tasks);
    struct launch_tasks all = {0};
    FOR_EACH (launch, process->launches) {
        tasks[launch->index].launch = launch;
        if (!launch->original)
            PUSH(all.list) = &tasks[launch->index];
    }
    struct block_events *events = zeroed(1, sizeof *events);
    read_blocks(&(struct pass_context){results->recording, 1, .problems = &results->problems},
                process, &all,
                &(struct block_pass){events, .result_size = 1, .collect = print_block});
    block_events_release(events);
    discard(events);
    RELEASE(all.list);
    discard(tasks);
}

int command_dump(int argc, char **argv) {
    struct recording *recording = recording_open(parse_arguments(argc, argv, &syntax).operands[0]);
    if (!recording)
        return EXIT_TROUBLE;
    struct results *results = results_create(recording);
    for (size_t i = 0; i < recording->trace->part_count; i++) {
        print_records(results, &recording->trace->parts[i]);
        FOR_EACH (process, recording->processes)
            if ((*process)->part == &recording->trace->parts[i])
                print_blocks(results, *process);
    }
    run_summary(results);
    bool whole = is_whole_or_complain(&results->problems);
    results_free(results);
    recording_close(recording);
    return whole ? EXIT_CLEAN : EXIT_INCOMPLETE;
}
