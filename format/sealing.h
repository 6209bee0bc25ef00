/* Turns a chunk's content into what is stored. */
#ifndef RACETAPE_FORMAT_SEALING_H
#define RACETAPE_FORMAT_SEALING_H

#include "format/container.h"

#include <zstd.h>

enum {
    CHUNK_BYTES = 2 << 20,
};

#define SEALED_BYTES (sizeof(struct chunk_header) + ZSTD_compressBound(CHUNK_BYTES))

/* The header's kind, size and launches describe `content`, which has room for CHUNK_BYTES. */
struct open_chunk {
    struct chunk_header header;
    uint8_t *content;
};

/* Fills `out`, which has SEALED_BYTES, with header and frame. Returns their size, or 0 if `zstd` or
 * `out` is NULL or memory runs out. */
size_t rt_seal_chunk(ZSTD_CCtx *zstd, const struct open_chunk *chunk, uint8_t *out);

#endif
