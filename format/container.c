#include "format/container.h"

#include <stddef.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    COMPRESSION_LEVEL = 1,
};

uint64_t rt_segment_header_checksum(const struct segment_header *header) {
    return XXH3_64bits(header, offsetof(struct segment_header, header_checksum));
}

uint64_t rt_chunk_header_checksum(const struct chunk_header *header) {
    return XXH3_64bits(header, offsetof(struct chunk_header, header_checksum));
}

uint64_t rt_base_header_checksum(const struct base_header *header) {
    return XXH3_64bits(header, offsetof(struct base_header, header_checksum));
}

struct segment_header rt_make_segment_header(uint32_t version, uint32_t number) {
    struct segment_header header = {SEGMENT_MAGIC, version, number, 0};
    header.header_checksum = rt_segment_header_checksum(&header);
    return header;
}

bool rt_read_base_header(int file, struct base_header *header) {
    return pread(file, header, sizeof *header, 0) == sizeof *header &&
           header->segment.version == BASE_VERSION &&
           header->header_checksum == rt_base_header_checksum(header);
}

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
