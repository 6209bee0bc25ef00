/* The layout of a trace's files, as racetape-trace(5) specifies it. A file, called a segment, is a
 * header and then chunks. A chunk is a header, one zstd frame of records or packets, and a tag.
 * Every header and every frame has its own checksum, so a reader can skip damage. */
#ifndef RACETAPE_FORMAT_CONTAINER_H
#define RACETAPE_FORMAT_CONTAINER_H

#include "racetape/records.h"

#include <xxhash.h>
#include <zstd.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "traces are read and written in place, which needs a little-endian processor"
#endif

#define SEGMENT_MAGIC UINT64_C(0x4550415445434152) /* "RACETAPE" */
#define CHUNK_MAGIC UINT32_C(0x4b484389)           /* 0x89 "CHK" */
#define TAG_MAGIC UINT32_C(0x184d2a52)             /* Of a skippable zstd frame. */

enum {
    PLAIN_VERSION = 1, /* Only a base needs a newer reader. */
    BASE_VERSION = 2,
    FORMAT_VERSION = 2,
    MAX_CHUNK_BYTES = 64 << 20, /* That a reader accepts. */
    CHUNK_BYTES = 2 << 20,      /* That a writer makes at most. */
};

struct segment_header {
    uint64_t magic;
    uint32_t version;
    uint32_t number;
    uint64_t header_checksum;
};

/* A base is a checkpoint: it replaces all segments up to its own number. Its chunks are numbered
 * from 0. */
struct base_header {
    struct segment_header segment;
    uint64_t chunks;
    uint64_t next_sequence; /* That of the next segment's first chunk. */
    uint64_t header_checksum;
};

struct chunk_header {
    uint32_t magic;
    uint32_t kind;
    uint64_t sequence;
    uint32_t size, stored_size;
    uint32_t first_launch, last_launch;
    uint64_t checksum;
    uint64_t header_checksum;
};

/* Ends a chunk's stored bytes, and names the run that wrote it. Older traces have none. */
struct run_tag {
    uint32_t magic, size;
    uint64_t run; /* Random, or 0 if the writer was given none. */
    uint64_t header_checksum;
};

/* Of any of the three headers, or a tag. */
#define HEADER_CHECKSUM(header)                                                                    \
    XXH3_64bits(header, offsetof(__typeof__(*(header)), header_checksum))

struct segment_header rt_make_segment_header(uint32_t version, uint32_t number);

/* False if the file is no base. */
bool rt_read_base_header(int file, struct base_header *header);

/* racetape/records.h declares the decoding. A NULL string is written as an empty one. */
size_t rt_encoded_record_size(const struct rt_record *record);
void rt_encode_record(const struct rt_record *record, uint8_t *out);

#define SEALED_BYTES                                                                               \
    (sizeof(struct chunk_header) + ZSTD_compressBound(CHUNK_BYTES) + sizeof(struct run_tag))

/* The header's kind, size and launches describe `content`, which has room for CHUNK_BYTES. */
struct open_chunk {
    struct chunk_header header;
    uint8_t *content;
    uint64_t run;
    bool is_hasty; /* It is compressed less, in about half the time. */
};

/* Fills `out`, which has SEALED_BYTES, with header, frame and tag. Returns their size, or 0 if
 * `zstd` or `out` is NULL or memory runs out. */
size_t rt_seal_chunk(ZSTD_CCtx *zstd, const struct open_chunk *chunk, uint8_t *out);

#endif
