#include "recorder/profile/collector/collector.h"

#include "recorder/profile/collector/part.h"

#include <stdlib.h>

enum {
    BUFFER_BYTES = 1 << 20,
};

static void CUPTIAPI provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

/* Later versions of the record only add fields. A kernel that has not ended has no times. */
static void take_kernel(const CUpti_ActivityKernel9 *kernel) {
    const uint64_t sizes[SHAPE_SIZES] = {
        (uint32_t)kernel->gridX,  (uint32_t)kernel->gridY,  (uint32_t)kernel->gridZ,
        (uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ,
    };
    if (kernel->name && kernel->start && kernel->end >= kernel->start)
        part_add_launch(kernel->name, sizes, kernel->start, kernel->end);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t filled) {
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (filled && cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS)
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
            record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
            take_kernel((const CUpti_ActivityKernel9 *)record);
    free(buffer);
}

/* With a buffer for each thread, launches would not arrive in their order. */
CUptiResult activity_start(void) {
    cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER,
                                    &(size_t){sizeof(uint8_t)}, &(uint8_t){0});
    CUptiResult result = cupti.cuptiActivityRegisterCallbacks(provide_buffer, take_buffer);
    return result ? result : cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void activity_flush(bool is_last) {
    cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}
