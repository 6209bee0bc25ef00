/* Reads all events of a trace through the public interface, for fuzzers and fault sweeps. It aborts
 * if the reader breaks a promise of its header. */
#ifndef RACETAPE_LIBRARY_READ_BLOCKS_H
#define RACETAPE_LIBRARY_READ_BLOCKS_H

#include "racetape/blocks.h"

#include <stdlib.h>

struct blocks_read {
    uint64_t blocks, checksum; /* The second is of all lanes' addresses and all sites. */
    unsigned losses;
};

static inline enum rt_status read_warp_events(struct rt_block_reader *reader, uint32_t warp,
                                              struct blocks_read *read) {
    const struct rt_event *event = NULL;
    const struct rt_site *site = NULL;
    enum rt_status status = RT_OK;
    while ((status = rt_next_warp_event(reader, warp, &event, &site)) == RT_OK) {
        if (!event->shape.lanes || (!site && event->kind == RT_EVENT_ACCESS))
            abort();
        const struct rt_frame *frame = site ? rt_find_frame(reader, site->frame) : NULL;
        read->checksum = 3 * read->checksum + (frame ? frame->line + (uint8_t)*frame->file : 0);
        for (unsigned lane = 0; event->kind == RT_EVENT_ACCESS && lane < RT_WARP_LANES; lane++)
            if (event->shape.lanes >> lane & 1)
                read->checksum += event->address + (uint64_t)rt_lane_offset(&event->shape, lane);
    }
    if (status == RT_CORRUPT && !rt_losses(reader))
        abort();
    return status == RT_SYSTEM ? RT_SYSTEM : RT_OK;
}

/* RT_END if no error of the system has stopped it. */
static inline enum rt_status read_blocks(const char *path, struct blocks_read *read) {
    struct rt_trace *trace = NULL;
    struct rt_block_reader *reader = NULL;
    *read = (struct blocks_read){0};
    enum rt_status status = rt_trace_open(path, &trace);
    if (status == RT_OK)
        status = rt_block_reader_open(trace, &reader);
    for (const struct rt_block *block = NULL;
         status == RT_OK && (status = rt_next_block(reader, &block)) == RT_OK; read->blocks++)
        for (uint32_t warp = 0; status == RT_OK && warp < block->warps; warp++)
            status = read_warp_events(reader, warp, read);
    read->losses = reader ? rt_losses(reader) : 0;
    rt_block_reader_close(reader);
    rt_trace_close(trace);
    return status;
}

#endif
