#include "analyzer/model/limits.h"

#include "analyzer/model/boxes.h"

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

const char *excess_of_transfer(const struct rt_transfer *transfer) {
    struct box source;
    struct box target;
    if (!find_box_of_transfer(transfer, false, &source) ||
        !find_box_of_transfer(transfer, true, &target))
        return "a copy reaches beyond all addresses";
    return source.rows > limits.transfer_rows || target.rows > limits.transfer_rows
               ? "a copy has more rows than racetape supports"
               : NULL;
}
