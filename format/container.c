#include "format/container.h"

#include <stddef.h>
#include <unistd.h>
#include <xxhash.h>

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
