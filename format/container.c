#include "format/container.h"

#include "racetape/reader.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    SEGMENT_DIGITS = 6,
};

uint64_t rt_segment_header_checksum(const struct segment_header *header) {
    return XXH3_64bits(header, offsetof(struct segment_header, header_checksum));
}

uint64_t rt_chunk_header_checksum(const struct chunk_header *header) {
    return XXH3_64bits(header, offsetof(struct chunk_header, header_checksum));
}

char *rt_join_path(const char *directory, const char *name) {
    char *path = NULL;
    return asprintf(&path, "%s/%s", directory, name) < 0 ? NULL : path;
}

char *rt_segment_path(const char *trace, const char *part, uint32_t number) {
    char *path = NULL;
    return asprintf(&path, "%s/%s/%0*u.seg", trace, part, SEGMENT_DIGITS, number) < 0 ? NULL : path;
}

bool rt_parse_segment_name(const char *name, uint32_t *number) {
    *number = (uint32_t)strtoul(name, NULL, 10);
    return strspn(name, "0123456789") == SEGMENT_DIGITS &&
           strcmp(name + SEGMENT_DIGITS, ".seg") == 0;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

int rt_list_directory(const char *path, struct dirent ***entries) {
    *entries = NULL;
    return path ? scandir(path, entries, is_visible, versionsort) : -1;
}

void rt_free_listing(struct dirent **entries, int count) {
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

bool rt_is_run_part(const char *name) {
    return strcmp(name, RT_RUN_PART) == 0 ||
           strncmp(name, RT_RUN_PART "-", sizeof RT_RUN_PART) == 0;
}
