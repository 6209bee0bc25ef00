/* Names, lists, scans and writes the files in a trace's directory. */
#ifndef RACETAPE_FORMAT_FILES_H
#define RACETAPE_FORMAT_FILES_H

#include "racetape/reader.h"

#include <dirent.h>

struct segment_list {
    uint32_t *numbers; /* Rising. The caller frees them. */
    size_t count;
};

/* The caller frees the result, which is NULL when memory runs out. */
char *rt_join_path(const char *directory, const char *name);
char *rt_segment_path(const char *trace, const char *part, uint32_t number);

bool rt_parse_segment_name(const char *name, uint32_t *number);

/* Like scandir, sorted and without hidden names, which file managers leave behind. */
int rt_list_directory(const char *path, struct dirent ***entries);
void rt_free_listing(struct dirent **entries, int count);

/* False with errno. */
bool rt_list_segments(const char *trace, const char *part, struct segment_list *list);

/* -1 on failure. */
int rt_open_segment(const char *trace, const char *part, uint32_t number);

/* Frees the disk space of a chunk's frame, if the file system can. A scan finds the chunk as
 * before, but reading it fails. */
bool rt_discard_chunk(const char *trace, const char *part, const struct rt_chunk *chunk);

/* Whether an errno value says that the file has been deleted, here or on another host. */
bool rt_has_vanished(int error);

/* 0 or an errno value. */
int rt_write_all(int file, const void *data, size_t size);

struct part_scan {
    struct rt_part part; /* Without a name if there is no such part. */
    uint32_t last_segment;
    uint64_t next_sequence;
    uint64_t run; /* From the tags of its chunks, or 0. */
};

/* Finds the chunks of a part up to the segment `through`, while its files may grow, be replaced or
 * vanish. rt_release_part is due even after a failure. */
enum rt_status rt_scan_part(const char *trace, const char *name, uint32_t through,
                            struct part_scan *result);
void rt_release_part(struct rt_part *part);

/* Appends stored chunks to the segments of a new part. Not thread-safe. */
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
