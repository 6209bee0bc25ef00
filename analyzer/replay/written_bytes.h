/* What a block has written so far, with a bit for each byte. */
#ifndef RACETAPE_REPLAY_WRITTEN_BYTES_H
#define RACETAPE_REPLAY_WRITTEN_BYTES_H

#include "analyzer/accesses/accesses.h"

enum {
    MAX_SHARED_BYTES = 1 << 18,
    BYTES_PER_MASK = 64,
};

/* Ready when zeroed. */
struct written_bytes {
    struct range shared; /* What is kept of shared memory, as accesses name it. */
    uint64_t shared_masks[MAX_SHARED_BYTES / BYTES_PER_MASK];
    VECTOR(uint64_t) global_masks;
    struct map global_index;
    /* These spare most searches of shared memory. */
    struct range longest; /* That was found to be all written. */
    size_t hole;          /* A mask that was found not to be. */
};

/* `shared` is what the block owns. */
void written_begin_block(struct written_bytes *written, struct range shared);
void written_release(struct written_bytes *written);

void add_write(struct written_bytes *written, const struct access *access);

/* In shared memory, the range must lie within what is kept. The first is only for that. */
bool is_all_written(struct written_bytes *written, struct range range);
bool is_any_written(const struct written_bytes *written, struct range range);

/* For an access to global memory. */
bool touches_written(const struct written_bytes *written, const struct access *access);

#endif
