#include "recorder/intercept/tensor_layout.h"

#include "racetape/tokens.h"
#include "recorder/transport/nvidia.h"

#include <pthread.h>
#include <string.h>

/* In the word `format`. */
#define LAST_AXIS 4, 3
#define ELEMENT_TYPE 7, 4
#define INTERLEAVE 11, 2

enum {
    STRIDE_UNIT = 16,
    HIGH_STRIDE_BITS = 4,
};

struct layout {
    uint64_t address;
    uint32_t format;
    uint32_t low_strides[RT_TENSOR_DIMENSIONS - 1];
    uint32_t high_strides;
    uint32_t last_indexes[RT_TENSOR_DIMENSIONS];
};

bool decode_tensor(const uint8_t bytes[TENSOR_LAYOUT_BYTES], struct rt_tensor_map *tensor) {
    static const uint8_t element_bytes[16] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    struct layout layout;
    memcpy(&layout, bytes, sizeof layout);
    *tensor = (struct rt_tensor_map){0};
    if (!layout.address || !layout.format)
        return true;
    tensor->address = layout.address;
    tensor->rank = rt_unpack(layout.format, LAST_AXIS) + 1;
    tensor->element_bytes = element_bytes[rt_unpack(layout.format, ELEMENT_TYPE)];
    if (tensor->rank > RT_TENSOR_DIMENSIONS || !tensor->element_bytes ||
        rt_unpack(layout.format, INTERLEAVE))
        return false;
    tensor->strides[0] = tensor->element_bytes;
    for (unsigned axis = 0; axis < tensor->rank; axis++)
        tensor->sizes[axis] = layout.last_indexes[axis] + UINT64_C(1);
    for (unsigned axis = 1; axis < tensor->rank; axis++) {
        uint64_t high =
            rt_unpack(layout.high_strides, (axis - 1) * HIGH_STRIDE_BITS, HIGH_STRIDE_BITS);
        tensor->strides[axis] = (high << 32 | layout.low_strides[axis - 1]) * STRIDE_UNIT;
    }
    return true;
}

/* cuDNN packs its maps, while those of the driver take twice the room. */
bool is_array_of_tensor(const uint8_t *bytes, size_t size, const struct rt_tensor_map *tensor) {
    for (size_t at = TENSOR_LAYOUT_BYTES;
         at <= sizeof(CUtensorMap) && at + TENSOR_LAYOUT_BYTES <= size; at += TENSOR_LAYOUT_BYTES) {
        struct rt_tensor_map next;
        if (!decode_tensor(bytes + at, &next) ||
            (next.rank && memcmp(&next, tensor, sizeof next) != 0))
            return false;
    }
    return tensor->rank;
}

static bool is_known;

/* The driver does not look at the memory. */
static void try_layout(void) {
    static const struct rt_tensor_map wanted = {
        .address = 0x7f1234567800,
        .element_bytes = 8,
        .rank = RT_TENSOR_DIMENSIONS,
        .sizes = {0x123, 0x45, 7, 5, 3},
        .strides = {8, 0x1100001000, 0x2200002000, 0x3300003000, 0x4400004000}};
    static const cuuint32_t box[] = {2, 1, 1, 1, 1};
    static const cuuint32_t steps[] = {1, 1, 1, 1, 1};
    CUtensorMap map;
    struct rt_tensor_map found;
    is_known = nvidia.cuTensorMapEncodeTiled(
                   &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, RT_TENSOR_DIMENSIONS,
                   (void *)(uintptr_t)wanted.address, /* NOLINT(performance-no-int-to-ptr) */
                   wanted.sizes, wanted.strides + 1, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                   CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS &&
               decode_tensor((const uint8_t *)&map, &found) &&
               memcmp(&found, &wanted, sizeof found) == 0;
}

bool is_tensor_layout_known(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_layout);
    return is_known;
}
