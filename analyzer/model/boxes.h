/* A box is what a strided copy or a tensor covers of memory: rows of equal width, which repeat
 * along some further axes. */
#ifndef RACETAPE_MODEL_BOXES_H
#define RACETAPE_MODEL_BOXES_H

#include "analyzer/base/ranges.h"
#include "racetape/records.h"

struct box_axis {
    uint64_t count, stride;
};

/* Empty when zeroed. Rows that adjoin or overlap are joined, and the axes go by rising strides. */
struct box {
    uint64_t address, width;
    uint64_t rows; /* Along all axes. */
    uint64_t end;
    size_t rank;
    struct box_axis axes[RT_TENSOR_DIMENSIONS];
};

/* These return false, and an empty box, if it would reach beyond all addresses. A transfer without
 * that side has an empty one too. */
bool find_box_of_transfer(const struct rt_transfer *transfer, bool is_target, struct box *box);
bool find_box_of_tensor(const struct rt_tensor_map *tensor, struct box *box);

static inline struct box box_of_range(struct range range) {
    return (struct box){range.start, range.end - range.start, range.start < range.end, range.end};
}

static inline struct box box_of_side(const struct rt_transfer *transfer, bool is_target) {
    struct box box;
    find_box_of_transfer(transfer, is_target, &box);
    return box;
}

static inline struct range extent_of_box(const struct box *box) {
    return (struct range){box->address, box->end};
}

struct range row_of_box(const struct box *box, uint64_t index);

/* Exactly its bytes, normalized. The caller releases them. */
struct ranges ranges_of_box(const struct box *box);

#endif
