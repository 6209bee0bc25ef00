#include "analyzer/model/boxes.h"

#include <assert.h>

static int compare_strides(const void *left, const void *right) {
    return COMPARE(((const struct box_axis *)left)->stride,
                   ((const struct box_axis *)right)->stride);
}

static bool make_box(uint64_t address, uint64_t width, struct box_axis *axes, size_t rank,
                     struct box *box) {
    struct box made = {address, width, 1};
    *box = (struct box){0};
    if (!address || !width)
        return true;
    if (__builtin_add_overflow(address, width, &made.end))
        return false;
    qsort(axes, rank, sizeof *axes, compare_strides);
    for (const struct box_axis *axis = axes; axis < axes + rank; axis++) {
        uint64_t travel = 0;
        if (axis->count <= 1)
            continue;
        if (__builtin_mul_overflow(axis->count - 1, axis->stride, &travel) ||
            __builtin_add_overflow(made.end, travel, &made.end))
            return false;
        if (!made.rank && axis->stride <= made.width) {
            made.width += travel;
        } else {
            made.axes[made.rank++] = *axis;
            if (__builtin_mul_overflow(made.rows, axis->count, &made.rows))
                return false;
        }
    }
    if (made.end > INT64_MAX)
        return false;
    *box = made;
    return true;
}

bool find_box_of_transfer(const struct rt_transfer *transfer, bool is_target, struct box *box) {
    struct box_axis axes[] = {
        {transfer->height, is_target ? transfer->target_pitch : transfer->source_pitch},
        {transfer->depth, is_target ? transfer->target_slice_pitch : transfer->source_slice_pitch}};
    return make_box(is_target ? transfer->target : transfer->source, transfer->width, axes,
                    sizeof axes / sizeof *axes, box);
}

bool find_box_of_tensor(const struct rt_tensor_map *tensor, struct box *box) {
    struct box_axis axes[RT_TENSOR_DIMENSIONS] = {{0}};
    for (size_t axis = 0; axis < tensor->rank && axis < RT_TENSOR_DIMENSIONS; axis++)
        axes[axis] = (struct box_axis){tensor->sizes[axis], tensor->strides[axis]};
    return make_box(tensor->address, tensor->element_bytes, axes, RT_TENSOR_DIMENSIONS, box);
}

struct range row_of_box(const struct box *box, uint64_t index) {
    assert(index < box->rows);
    uint64_t start = box->address;
    for (const struct box_axis *axis = box->axes; axis < box->axes + box->rank; axis++) {
        start += index % axis->count * axis->stride;
        index /= axis->count;
    }
    return (struct range){start, start + box->width};
}

struct ranges ranges_of_box(const struct box *box) {
    struct ranges rows = {0};
    for (uint64_t i = 0; i < box->rows; i++)
        ranges_insert(&rows, row_of_box(box, i));
    return rows;
}
