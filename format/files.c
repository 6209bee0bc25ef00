#include "format/files.h"

#include "racetape/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SEGMENT_DIGITS = 6,
};

char *rt_join_path(const char *directory, const char *name) {
    char *path = NULL;
    return asprintf(&path, "%s/%s", directory, name) < 0 ? NULL : path;
}

char *rt_segment_path(const char *trace, const char *part, uint32_t number) {
    char *path = NULL;
    return asprintf(&path, "%s/%s/%0*u.seg", trace, part, SEGMENT_DIGITS, number) < 0 ? NULL : path;
}

bool rt_parse_segment_name(const char *name, uint32_t *number) {
    unsigned long long value = strtoull(name, NULL, 10);
    size_t digits = strspn(name, "0123456789");
    *number = (uint32_t)value;
    return (digits == SEGMENT_DIGITS || (digits > SEGMENT_DIGITS && name[0] != '0')) &&
           value < UINT32_MAX && strcmp(name + digits, ".seg") == 0;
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

bool rt_list_segments(const char *trace, const char *part, struct segment_list *list) {
    char *path = rt_join_path(trace, part);
    struct dirent **entries = NULL;
    int count = rt_list_directory(path, &entries);
    *list = (struct segment_list){count < 0 ? NULL : calloc((size_t)count + 1, sizeof(uint32_t))};
    for (int i = 0; list->numbers && i < count; i++)
        list->count += rt_parse_segment_name(entries[i]->d_name, &list->numbers[list->count]);
    rt_free_listing(entries, count);
    free(path);
    return list->numbers != NULL;
}

bool rt_has_vanished(int error) {
    return error == ENOENT || error == ESTALE;
}

int rt_write_all(int file, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

bool rt_is_run_part(const char *name) {
    return strcmp(name, RT_RUN_PART) == 0 ||
           strncmp(name, RT_RUN_PART "-", sizeof RT_RUN_PART) == 0;
}
