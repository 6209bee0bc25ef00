/* What a thread may run between one callback and its next. */
#ifndef RACETAPE_CUBIN_PASSAGES_H
#define RACETAPE_CUBIN_PASSAGES_H

#include "recorder/code/cubin/flow.h"

/* In the place of a step. */
#define FROM_THE_START UINT32_MAX

/* The low bits are the barriers of each bar.arrive. */
enum prospect {
    PROSPECT_FENCE = 1 << 16, /* Or a commit. */
    PROSPECT_MERGED_ATOMIC = 1 << 17,
};

/* For each step, what may follow it up to the next callback. The caller frees it. NULL if memory
 * runs out. */
uint32_t *find_prospects(const struct flow *flow);

/* `passage` is a note. `to` may call back, or is a bar.arrive. */
typedef void passage_visitor(void *context, uint32_t from, uint32_t to, uint32_t passage);

/* From the start, and from each callback that has a prospect. False if memory runs out, or there
 * are too many paths. */
bool visit_passages(const struct flow *flow, const uint32_t *prospects, passage_visitor *visit,
                    void *context);

#endif
