#include "recorder/code/images/whole_files.h"

#include "format/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_whole_file(int file, size_t *size) {
    struct stat info;
    *size = fstat(file, &info) == 0 ? (size_t)info.st_size : 0;
    char *bytes = malloc(*size + 1);
    for (size_t done = 0; bytes && done < *size;) {
        ssize_t count = pread(file, bytes + done, *size - done, (off_t)done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            free(bytes);
            return NULL;
        }
    }
    if (bytes)
        bytes[*size] = '\0';
    return bytes;
}

char *read_file_at(const char *path, size_t *size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char *bytes = read_whole_file(file, size);
    close(file);
    return bytes;
}

bool write_whole(int file, const void *bytes, size_t size) {
    return rt_write_all(file, bytes, size) == 0;
}
