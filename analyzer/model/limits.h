/* How much a trace may claim. Compression, folded loops and predicted blocks let a few bytes stand
 * for any amount of work, so it is measured before it is unfolded. See racetape-trace(5). */
#ifndef RACETAPE_MODEL_LIMITS_H
#define RACETAPE_MODEL_LIMITS_H

#include "racetape/reader.h"

struct limits {
    uint64_t record_chunk_bytes, record_bytes; /* The second is of a part. */
    uint32_t frame_depth;
    uint64_t transfer_rows;
    uint64_t predicted_warps, warp_events; /* Of a launch. */
};

/* Only tests change them. */
extern struct limits limits;

/* These return NULL, or a phrase that tells what is beyond them. */
const char *excess_of_part(const struct rt_part *part);
const char *excess_of_transfer(const struct rt_transfer *transfer);

#endif
