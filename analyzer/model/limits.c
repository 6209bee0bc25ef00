#include "analyzer/model/limits.h"

struct limits limits = {
    .record_chunk_bytes = 4 << 20,
    .record_bytes = UINT64_C(16) << 30,
    .frame_depth = 1 << 10,
    .transfer_rows = 1 << 30,
};

const char *excess_of_part(const struct rt_part *part) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < part->chunk_count; i++) {
        uint32_t size = part->chunks[i].kind == RT_CHUNK_PACKETS ? 0 : part->chunks[i].size;
        if (size > limits.record_chunk_bytes)
            return "a chunk of records is larger than racetape supports";
        bytes += size;
    }
    return bytes > limits.record_bytes ? "it has more records than racetape supports" : NULL;
}

static bool side_fits(const struct rt_transfer *transfer, uint64_t start, uint64_t pitch) {
    uint64_t end = 0;
    return !start || !transfer->height ||
           (!__builtin_mul_overflow(transfer->height - 1, pitch, &end) &&
            !__builtin_add_overflow(end, start, &end) &&
            !__builtin_add_overflow(end, transfer->width, &end) && end <= INT64_MAX);
}

const char *excess_of_transfer(const struct rt_transfer *transfer) {
    bool has_gaps =
        transfer->source_pitch > transfer->width || transfer->target_pitch > transfer->width;
    if (has_gaps && transfer->height > limits.transfer_rows)
        return "a copy has more rows than racetape supports";
    return side_fits(transfer, transfer->source, transfer->source_pitch) &&
                   side_fits(transfer, transfer->target, transfer->target_pitch)
               ? NULL
               : "a copy reaches beyond all addresses";
}
