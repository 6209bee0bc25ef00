#include "format/container.h"

#include "racetape/reader.h"

#include <string.h>
#include <unistd.h>

enum {
    /* Scattered addresses then take half the time of level 1, both ways, and up to a quarter more
     * room. */
    COMPRESSION_LEVEL = -1,
    HASTY_LEVEL = -15,
    SHORTEST_MATCH = 7, /* Packets are words. Shorter matches save nothing, and are slow to read. */
};

struct segment_header rt_make_segment_header(uint32_t version, uint32_t number) {
    struct segment_header header = {SEGMENT_MAGIC, version, number, 0};
    header.header_checksum = HEADER_CHECKSUM(&header);
    return header;
}

bool rt_read_base_header(int file, struct base_header *header) {
    return pread(file, header, sizeof *header, 0) == sizeof *header &&
           header->segment.version == BASE_VERSION &&
           header->header_checksum == HEADER_CHECKSUM(header);
}

size_t rt_seal_chunk(ZSTD_CCtx *zstd, const struct open_chunk *chunk, uint8_t *out) {
    struct chunk_header header = chunk->header;
    if (!zstd || !out)
        return 0;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                           chunk->is_hasty ? HASTY_LEVEL : COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch,
                           header.kind == RT_CHUNK_PACKETS ? SHORTEST_MATCH : 0);
    size_t stored = ZSTD_compress2(zstd, out + sizeof header, ZSTD_compressBound(header.size),
                                   chunk->content, header.size);
    if (ZSTD_isError(stored))
        return 0;
    struct run_tag tag = {TAG_MAGIC, sizeof tag - offsetof(struct run_tag, run), chunk->run};
    tag.header_checksum = HEADER_CHECKSUM(&tag);
    memcpy(out + sizeof header + stored, &tag, sizeof tag);
    stored += sizeof tag;
    header.magic = CHUNK_MAGIC;
    header.stored_size = (uint32_t)stored;
    header.checksum = XXH3_64bits(out + sizeof header, stored);
    header.header_checksum = HEADER_CHECKSUM(&header);
    memcpy(out, &header, sizeof header);
    return sizeof header + stored;
}
