#include "tests/support/files.h"

#include "recorder/code/images/whole_files.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_HARD_ERROR = 99,
};

char *read_file(const char *path, size_t *size) {
    char *bytes = read_file_at(path, size ? size : &(size_t){0});
    if (!bytes)
        err(EXIT_HARD_ERROR, "cannot read %s", path);
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size) {
    int file = creat(path, 0666);
    if (file < 0 || !write_whole(file, bytes, size) || close(file) != 0)
        err(EXIT_HARD_ERROR, "cannot write %s", path);
}

void write_below(const char *directory, const char *name, const char *text) {
    char *path = NULL;
    if (asprintf(&path, "%s/%s", directory, name) < 0)
        err(EXIT_HARD_ERROR, "cannot write %s", name);
    for (char *slash = path + 1; (slash = strchr(slash, '/')); slash++) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    write_file(path, text, strlen(text));
    free(path);
}
