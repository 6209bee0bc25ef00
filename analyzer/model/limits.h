/* Limits on the records of a trace. Compression lets a few bytes stand for any amount of work, so
 * it is measured first. format/decode has the limits on events; racetape-trace(5) lists all. */
#ifndef RACETAPE_MODEL_LIMITS_H
#define RACETAPE_MODEL_LIMITS_H

#include "racetape/reader.h"

struct limits {
    uint64_t record_chunk_bytes, record_bytes; /* The second is of a part. */
    uint32_t frame_depth;
    uint64_t transfer_rows;
};

/* Only tests change them. */
extern struct limits limits;

/* These return NULL, or a phrase that tells what is beyond them. */
const char *excess_of_part(const struct rt_part *part);
const char *excess_of_transfer(const struct rt_transfer *transfer);

#endif
