/* The bytes that a block has written, a bit for each. */
#ifndef RACETAPE_REPLAY_WRITTEN_BYTES_H
#define RACETAPE_REPLAY_WRITTEN_BYTES_H

#include "analyzer/accesses/accesses.h"

enum {
    MAX_SHARED_BYTES = 1 << 18,
    BYTES_PER_MASK = 64,
};

/* Ready when zeroed. Addresses in shared memory are below SHARED_BASE + MAX_SHARED_BYTES. */
struct written_bytes {
    uint64_t shared[MAX_SHARED_BYTES / BYTES_PER_MASK];
    struct range solid; /* The longest stretch found to be written, which spares most searches. */
    VECTOR(uint64_t) global;
    struct map global_index;
};

void written_reset(struct written_bytes *written, uint64_t shared_bytes);
void written_release(struct written_bytes *written);

void written_add(struct written_bytes *written, struct range range);

/* `range` is not empty. */
bool is_all_written(struct written_bytes *written, struct range range);
bool is_any_written(const struct written_bytes *written, struct range range);

#endif
