/* Expands a tensor-map copy into the events of bulk copies: for each block that receives it a
 * transfer and the whole box, and each row of the box that lies within the tensor. */
#ifndef RACETAPE_READER_TENSOR_COPIES_H
#define RACETAPE_READER_TENSOR_COPIES_H

#include "analyzer/model/recording.h"
#include "racetape/events.h"

enum {
    /* Added to the argument of a copy whose accesses are unknown. */
    TENSOR_NOT_FOLLOWED = 1 << 30,
    /* Added to the flags of a read whose bytes are in part thrown away. */
    ACCESS_PARTLY_UNUSED = 1 << 7,
};

enum tensor_stage {
    TENSOR_DONE,
    TENSOR_TRANSFER,
    TENSOR_BOX,
    TENSOR_ROWS,
};

/* The part of a box that lies within its tensor. */
struct tensor_rows {
    uint64_t address;
    uint64_t strides[RT_TENSOR_DIMENSIONS];
    uint32_t counts[RT_TENSOR_DIMENSIONS];
    uint32_t row_bytes, count;
};

/* That of one warp. Only `stage` and `site` are for others to read. */
struct tensor_copy {
    enum tensor_stage stage;
    uint32_t site;

    enum rt_tensor_action action;
    uint64_t ticket;
    uint32_t mbarrier, box, box_bytes;
    uint32_t receivers; /* The ranks of a multicast that are still to come. */
    struct tensor_rows rows;
    uint32_t next_row, done_of_row;
    uint32_t reader; /* The rank whose transfer ends the reads of a multicast. */
    struct rt_event event;
};

/* Returns the event again, with TENSOR_NOT_FOLLOWED if that applies. `site` is only kept. */
const struct rt_event *tensor_copy_begin(struct tensor_copy *copy, const struct launch *launch,
                                         uint32_t block, const struct rt_event *event,
                                         uint32_t site);

/* Only until the stage is TENSOR_DONE. The event is valid until the next call. */
const struct rt_event *tensor_copy_next(struct tensor_copy *copy);

static inline bool is_unfollowed_tensor_copy(const struct rt_event *event) {
    return event->kind == RT_EVENT_TENSOR_COPY && (event->argument & TENSOR_NOT_FOLLOWED);
}

#endif
