#include "format/sealing.h"

#include <string.h>
#include <xxhash.h>

enum {
    COMPRESSION_LEVEL = 1,
};

size_t rt_seal_chunk(ZSTD_CCtx *zstd, const struct open_chunk *chunk, uint8_t *out) {
    struct chunk_header header = chunk->header;
    if (!zstd || !out)
        return 0;
    size_t stored = ZSTD_compressCCtx(zstd, out + sizeof header, ZSTD_compressBound(header.size),
                                      chunk->content, header.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(stored))
        return 0;
    header.magic = CHUNK_MAGIC;
    header.stored_size = (uint32_t)stored;
    header.checksum = XXH3_64bits(out + sizeof header, stored);
    header.header_checksum = rt_chunk_header_checksum(&header);
    memcpy(out, &header, sizeof header);
    return sizeof header + stored;
}
