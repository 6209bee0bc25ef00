/* The events of a trace, block by block, whichever engine recorded them. See libracetape(3). */
#ifndef RACETAPE_BLOCKS_H
#define RACETAPE_BLOCKS_H

#include "racetape/events.h"
#include "racetape/reader.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use a reader. */
struct rt_block_reader;

/* Later releases may add members at the end. */
struct rt_block {
    const struct rt_part *part;
    const struct rt_launch *launch;
    const struct rt_kernel *kernel;
    uint64_t index; /* x + grid x * (y + grid y * z) */
    uint32_t warps;
};

/* Why a reader has given fewer events than the program made. */
enum rt_loss {
    RT_LOSS_LEFT_OUT = 1 << 0,   /* An option left out launches or blocks, or limited the size. */
    RT_LOSS_INCOMPLETE = 1 << 1, /* The trace is damaged or cut short, or a launch did not end. */
    RT_LOSS_TOO_LARGE = 1 << 2,  /* A launch is beyond the limits in racetape-trace(5). */
    RT_LOSS_REPEATS = 1 << 3,    /* Some launches repeat others, and have no blocks of their own. */
};

/* The trace must stay open until the reader is closed. */
enum rt_status rt_block_reader_open(const struct rt_trace *trace, struct rt_block_reader **reader);
void rt_block_reader_close(struct rt_block_reader *reader);

/* The block that ended next, or RT_END. It passes over damage. After an error, each call returns
 * it. The block, and all sites and frames, are valid until the next call. */
enum rt_status rt_next_block(struct rt_block_reader *reader, const struct rt_block **block);

/* The next event of a warp of that block. It is valid until the next call. `site` becomes NULL for
 * an event that has none, such as an exit, and never for an access. A warp ends with RT_END, or
 * with RT_CORRUPT if the rest of its events are lost; the other warps can still be read. */
enum rt_status rt_next_warp_event(struct rt_block_reader *reader, uint32_t warp,
                                  const struct rt_event **event, const struct rt_site **site);

/* The frame with this id in the block's part, or NULL. */
const struct rt_frame *rt_find_frame(const struct rt_block_reader *reader, uint64_t id);

/* Each enum rt_loss that has shown so far. It is final once all blocks and warps have been read. */
unsigned rt_losses(const struct rt_block_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
