/* Appends finished chunks to a part's numbered files. Not thread-safe. */
#ifndef RACETAPE_FORMAT_SEGMENTS_H
#define RACETAPE_FORMAT_SEGMENTS_H

#include <stddef.h>
#include <stdint.h>

struct segments {
    char *trace, *part;
    int file;
    uint32_t count;
    uint64_t file_bytes;
};

/* These return 0 or an errno value. rt_segments_close is due even if rt_segments_open failed. */
int rt_segments_open(struct segments *segments, const char *trace, const char *part);
int rt_segments_append(struct segments *segments, const void *chunk, size_t size);
int rt_segments_begin_next(struct segments *segments);
int rt_segments_close(struct segments *segments);

#endif
