#include "recorder/intercept/host_work.h"

#include "racetape/tokens.h"
#include "recorder/intercept/tensor_layout.h"
#include "recorder/output/output.h"
#include "support/map.h"
#include "support/vector.h"

#include <pthread.h>
#include <string.h>
#include <xxhash.h>

enum {
    MAP_WORDS = sizeof(CUtensorMap) / sizeof(uint64_t),
    PATCHED_WORD = 1,
    MOST_KEPT = 1 << 15, /* Then all are forgotten, and written again if they are encoded again. */
};

/* CUTLASS and Triton clear it in the maps of small tensors, to work around a fault of drivers up to
 * CUDA 13.1. It has no bearing on what is copied. */
#define PATCHED_BIT (UINT64_C(1) << 21)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the next two. */
static VECTOR(struct rt_tensor_map) written;
static struct map numbers;                        /* From a fingerprint to 1 + an index. */
static _Thread_local struct rt_tensor_map moving; /* Without a rank if it is unknown. */

static uint64_t fingerprint_of(const CUtensorMap *map, uint64_t cleared_bits) {
    uint64_t words[MAP_WORDS];
    memcpy(words, map, sizeof words);
    words[PATCHED_WORD] &= ~cleared_bits;
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < MAP_WORDS; i++)
        fingerprint = rt_fold_fingerprint(fingerprint, words[i]);
    return fingerprint;
}

static void write_once(struct rt_tensor_map described, uint64_t fingerprint) {
    if (map_get(&numbers, fingerprint))
        return;
    if (written.count >= MOST_KEPT) {
        RELEASE(written);
        map_release(&numbers);
    }
    described.fingerprint = fingerprint;
    output_record(&(struct rt_record){RT_RECORD_TENSOR_MAP, .tensor_map = described});
    if (!TRY_PUSH(written, described) ||
        !map_try_put(&numbers, fingerprint, (uint32_t)written.count))
        report_out_of_memory();
}

static void write_map(const struct rt_tensor_map *described, const CUtensorMap *map) {
    pthread_mutex_lock(&lock);
    write_once(*described, fingerprint_of(map, 0));
    write_once(*described, fingerprint_of(map, PATCHED_BIT));
    pthread_mutex_unlock(&lock);
}

/* 0 for the types that pack several elements into a byte. */
static uint64_t element_bytes_of(CUtensorMapDataType type) {
    static const uint8_t bytes[] = {
        [CU_TENSOR_MAP_DATA_TYPE_UINT8] = 1,        [CU_TENSOR_MAP_DATA_TYPE_UINT16] = 2,
        [CU_TENSOR_MAP_DATA_TYPE_UINT32] = 4,       [CU_TENSOR_MAP_DATA_TYPE_INT32] = 4,
        [CU_TENSOR_MAP_DATA_TYPE_UINT64] = 8,       [CU_TENSOR_MAP_DATA_TYPE_INT64] = 8,
        [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = 2,      [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = 4,
        [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = 8,      [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = 2,
        [CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ] = 4,  [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32] = 4,
        [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ] = 4,
    };
    return (size_t)type < COUNT_OF(bytes) ? bytes[type] : 0;
}

/* The modes after these differ only in the pieces that they move within 128 bytes. */
static uint64_t swizzle_bytes_of(CUtensorMapSwizzle swizzle) {
    static const uint8_t bytes[] = {[CU_TENSOR_MAP_SWIZZLE_NONE] = 0,
                                    [CU_TENSOR_MAP_SWIZZLE_32B] = 32,
                                    [CU_TENSOR_MAP_SWIZZLE_64B] = 64,
                                    [CU_TENSOR_MAP_SWIZZLE_128B] = 128};
    return bytes[(size_t)swizzle < COUNT_OF(bytes) ? swizzle : CU_TENSOR_MAP_SWIZZLE_128B];
}

/* Rows that are shorter than their swizzle do not lie in one piece in shared memory. */
static bool is_modelled(const struct tiled_encoding *encoding) {
    uint64_t row_bytes = element_bytes_of(encoding->type) * encoding->box[0];
    uint64_t swizzle_bytes = swizzle_bytes_of(encoding->swizzle);
    return row_bytes && encoding->rank <= RT_TENSOR_DIMENSIONS && encoding->steps[0] == 1 &&
           encoding->interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
           (!swizzle_bytes || swizzle_bytes == row_bytes);
}

void tensor_map_encoded(const Sanitizer_CallbackData *call) {
    const struct tiled_encoding *encoding = call->functionParams;
    if (!is_modelled(encoding))
        return;
    struct rt_tensor_map described = {
        .address = (uintptr_t)encoding->address,
        .element_bytes = element_bytes_of(encoding->type),
        .rank = encoding->rank,
        .swizzle_bytes = swizzle_bytes_of(encoding->swizzle),
    };
    for (size_t axis = 0; axis < encoding->rank; axis++) {
        described.sizes[axis] = encoding->sizes[axis];
        described.strides[axis] = axis ? encoding->strides[axis - 1] : described.element_bytes;
        described.box[axis] = encoding->box[axis];
        described.steps[axis] = encoding->steps[axis];
    }
    write_map(&described, encoding->map);
}

void tensor_map_moving(const Sanitizer_CallbackData *call) {
    const CUtensorMap *map = *parameter(call, 0);
    pthread_mutex_lock(&lock);
    uint32_t number = map ? map_get(&numbers, fingerprint_of(map, 0)) : 0;
    moving = number ? written.items[number - 1] : (struct rt_tensor_map){0};
    pthread_mutex_unlock(&lock);
}

void tensor_map_moved(const Sanitizer_CallbackData *call) {
    moving.address = number_parameter(call, 1);
    if (moving.rank)
        write_map(&moving, *parameter(call, 0));
}

void write_tensor_argument(uint64_t launch, const struct kernel_arguments *arguments,
                           uint32_t offset, bool is_indexed) {
    struct rt_tensor_map tensor;
    if (offset + (size_t)TENSOR_LAYOUT_BYTES > arguments->bytes.count ||
        !is_tensor_layout_known() || !decode_tensor(arguments->bytes.items + offset, &tensor) ||
        (is_indexed && !is_array_of_tensor(arguments->bytes.items + offset,
                                           arguments->bytes.count - offset, &tensor)))
        return;
    struct rt_tensor_argument argument = {launch, offset + UINT64_C(1)};
    if (tensor.rank) {
        argument.fingerprint = XXH3_64bits(&tensor, sizeof tensor);
        pthread_mutex_lock(&lock);
        write_once(tensor, argument.fingerprint);
        pthread_mutex_unlock(&lock);
    }
    output_record(&(struct rt_record){RT_RECORD_TENSOR_ARGUMENT, .tensor_argument = argument});
}
