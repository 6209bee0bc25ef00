#include "format/files.h"

#include "format/container.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEGMENT_DIGITS = 6,
    SEGMENT_BYTES = 256 << 20,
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

bool rt_discard_chunk(const char *trace, const char *part, const struct rt_chunk *chunk) {
    char *path = rt_segment_path(trace, part, chunk->segment);
    int file = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    free(path);
    if (file < 0)
        return false;
    bool is_discarded =
        chunk->stored_size > sizeof(struct run_tag) &&
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)chunk->offset,
                  (off_t)(chunk->stored_size - sizeof(struct run_tag))) == 0;
    close(file);
    return is_discarded;
}

int rt_open_segment(const char *trace, const char *part, uint32_t number) {
    char *path = rt_segment_path(trace, part, number);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    return file;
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

static int append_bytes(struct segments *segments, const void *data, size_t size) {
    segments->file_bytes += size;
    return rt_write_all(segments->file, data, size);
}

static int close_file(struct segments *segments) {
    int file = segments->file;
    segments->file = -1;
    return file >= 0 && close(file) != 0 ? errno : 0;
}

int rt_segments_begin_next(struct segments *segments) {
    int error = close_file(segments);
    if (error)
        return error;
    char *path = rt_segment_path(segments->trace, segments->part, segments->count);
    segments->file = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    free(path);
    if (segments->file < 0)
        return errno;
    struct segment_header header = rt_make_segment_header(PLAIN_VERSION, segments->count++);
    segments->file_bytes = 0;
    return append_bytes(segments, &header, sizeof header);
}

int rt_segments_open(struct segments *segments, const char *trace, const char *part) {
    *segments = (struct segments){.trace = strdup(trace), .part = strdup(part), .file = -1};
    char *path = rt_join_path(trace, part);
    bool made = segments->trace && segments->part && path && mkdir(path, 0777) == 0;
    free(path);
    return made ? rt_segments_begin_next(segments) : errno;
}

int rt_segments_append(struct segments *segments, const void *chunk, size_t size) {
    int error = segments->file_bytes >= SEGMENT_BYTES ? rt_segments_begin_next(segments) : 0;
    return error ? error : append_bytes(segments, chunk, size);
}

int rt_segments_close(struct segments *segments) {
    free(segments->trace);
    free(segments->part);
    return close_file(segments);
}
