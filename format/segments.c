#include "format/segments.h"

#include "format/container.h"
#include "format/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEGMENT_BYTES = 256 << 20,
};

static int write_all(struct segments *segments, const void *data, size_t size) {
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
    return write_all(segments, &header, sizeof header);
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
    return error ? error : write_all(segments, chunk, size);
}

int rt_segments_close(struct segments *segments) {
    free(segments->trace);
    free(segments->part);
    return close_file(segments);
}
