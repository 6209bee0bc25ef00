#include "analyzer/base/file_kinds.h"

#include "format/container.h"
#include "format/files.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID_OFFSET = 68,
};

/* Zeroes where there is nothing to read. */
static void peek(const char *path, off_t offset, void *bytes, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (pread(file, bytes, size, offset) != (ssize_t)size)
        memset(bytes, 0, size);
    if (file >= 0)
        close(file);
}

uint32_t application_id_of(const char *path) {
    uint32_t application;
    peek(path, APPLICATION_ID_OFFSET, &application, sizeof application);
    return be32toh(application);
}

static bool is_part_of_trace(const char *path) {
    uint64_t magic;
    peek(path, 0, &magic, sizeof magic);
    struct segment_list list;
    rt_list_segments(path, ".", &list);
    free(list.numbers);
    return magic == SEGMENT_MAGIC || list.count > 0;
}

const char *why_no_trace(const char *path, enum rt_status status) {
    struct stat info;
    if (status != RT_FOREIGN || stat(path, &info) != 0)
        return rt_status_text(status);
    if (S_ISREG(info.st_mode) && info.st_size == 0)
        return "the file is empty, and a trace is a directory made by 'racetape record'";
    uint32_t application = application_id_of(path);
    if (application == APPLICATION_ID)
        return "it is a database, not a trace; 'racetape report' shows it";
    if (application == CACHE_APPLICATION_ID)
        return "it is a shard of an analysis, not a trace; 'racetape merge' joins all shards";
    return is_part_of_trace(path) ? "it is only a piece of a trace; name the whole directory"
                                  : rt_status_text(status);
}
