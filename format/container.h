/* The files of a trace, as racetape-trace(5) specifies them. */
#ifndef RACETAPE_FORMAT_CONTAINER_H
#define RACETAPE_FORMAT_CONTAINER_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "traces are read and written in place, which needs a little-endian processor"
#endif

#define SEGMENT_MAGIC UINT64_C(0x4550415445434152) /* "RACETAPE" */
#define CHUNK_MAGIC UINT32_C(0x4b484389)           /* 0x89 "CHK" */

enum {
    PLAIN_VERSION = 1, /* Only a base needs a newer reader. */
    BASE_VERSION = 2,
    FORMAT_VERSION = 2,
    MAX_CHUNK_BYTES = 64 << 20,
};

struct segment_header {
    uint64_t magic;
    uint32_t version;
    uint32_t number;
    uint64_t header_checksum;
};

/* A base stands for itself and all segments before it. Its chunks are numbered from 0. */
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

struct segment_list {
    uint32_t *numbers; /* Rising. The caller frees them. */
    size_t count;
};

uint64_t rt_base_header_checksum(const struct base_header *header);
uint64_t rt_segment_header_checksum(const struct segment_header *header);
uint64_t rt_chunk_header_checksum(const struct chunk_header *header);

struct segment_header rt_make_segment_header(uint32_t version, uint32_t number);

/* False if the file is no base. */
bool rt_read_base_header(int file, struct base_header *header);

/* The caller frees the result, which is NULL when memory runs out. */
char *rt_join_path(const char *directory, const char *name);
char *rt_segment_path(const char *trace, const char *part, uint32_t number);

bool rt_parse_segment_name(const char *name, uint32_t *number);

/* Like scandir, sorted and without hidden names, which file managers leave behind. */
int rt_list_directory(const char *path, struct dirent ***entries);
void rt_free_listing(struct dirent **entries, int count);

/* False with errno. */
bool rt_list_segments(const char *trace, const char *part, struct segment_list *list);

/* Whether an errno value says that the file has been deleted, here or on another host. */
bool rt_has_vanished(int error);

/* 0 or an errno value. */
int rt_write_all(int file, const void *data, size_t size);

#endif
