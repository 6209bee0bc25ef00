#include "tests/support/simulated_host.h"

#include "tests/support/unit.h"

static void simulate_kernel(struct rt_writer *writer, const struct simulated_work *work,
                            uint32_t line) {
    uint8_t flags = (work->operation != RT_OP_STORE ? RT_ACCESS_READ : 0) |
                    (work->operation != RT_OP_LOAD ? RT_ACCESS_WRITE : 0);
    struct step steps[] = {
        {STEP_ACCESS, .access = {0, UINT32_MAX >> (RT_WARP_LANES - work->words), 0xf, flags}},
        {STEP_EVENT, .event = {RT_EVENT_EXIT, 0, UINT32_MAX, .last = true}},
    };
    for (size_t lane = 0; lane < RT_WARP_LANES; lane++)
        steps[0].access.addresses[lane] = PROGRAM_GLOBAL_BASE + work->offset + 4 * lane;
    struct program program = {
        1, RT_WARP_LANES, work->unrecorded, .steps = {steps, 2},
        .sites = {{work->operation, work->scope, line, 0xf, flags, work->site_flags}}};
    write_simulated_kernel(writer, &program,
                           (struct rt_launch){line, .context = work->context,
                                              .stream = work->stream, .flags = work->launch_flags,
                                              .graph = work->graph});
    write_simulated_events(writer, &program, line, 0);
}

void simulate_work(struct simulated_host *host, struct simulated_work work) {
    uint32_t line = ++host->lines;
    if (work.is_kernel) {
        simulate_kernel(host->writer, &work, line);
        return;
    }
    uint64_t frame = (uint64_t)line * PROGRAM_SITES;
    struct rt_transfer transfer = {work.context,       work.stream, line, 0, 4 * work.words, 1,
                                   .graph = work.graph};
    *(work.operation == RT_OP_LOAD ? &transfer.source : &transfer.target) =
        PROGRAM_GLOBAL_BASE + work.offset;
    write_simulated_record(
        host->writer,
        (struct rt_record){RT_RECORD_FRAME, .frame = {frame, 0, "main", "random.cu", line}});
    write_simulated_record(host->writer,
                           (struct rt_record){RT_RECORD_STACK, .stack = {line, frame}});
    write_simulated_record(host->writer,
                           (struct rt_record){RT_RECORD_TRANSFER, .transfer = transfer});
}

uint32_t line_of_party(const struct results *results, struct party party) {
    const struct locations *locations = &results->locations;
    return (uint32_t)locations->frames.items[locations->list.items[party.location].frame].line;
}
