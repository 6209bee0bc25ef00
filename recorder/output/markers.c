#include "recorder/output/markers.h"

#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAME(name, format)                                                                  \
    char(name)[NAME_MAX + 1];                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(name, sizeof(name), format, arguments);                                              \
    va_end(arguments)

static char directory[PATH_MAX];

void markers_use(const char *trace) {
    snprintf(directory, sizeof directory, "%s/" MARKERS_DIRECTORY, trace);
}

/* Opening the directory makes NFS forget that it did not find a name before. */
static int open_directory(void) {
    return open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void close_quietly(int file) {
    int error = errno;
    if (file >= 0)
        close(file);
    errno = error;
}

static int open_marker(const char *name, int flags) {
    int parent = open_directory();
    int file = parent < 0 ? -1 : openat(parent, name, flags | O_CLOEXEC, 0666);
    close_quietly(parent);
    return file;
}

bool marker_add(const char *format, ...) {
    FORMAT_NAME(name, format);
    int file = open_marker(name, O_WRONLY | O_CREAT | O_EXCL);
    close_quietly(file);
    return file >= 0;
}

void marker_touch(const char *format, ...) {
    FORMAT_NAME(name, format);
    int file = open_marker(name, O_WRONLY | O_CREAT);
    if (file >= 0)
        futimens(file, NULL);
    close_quietly(file);
}

void marker_remove(const char *format, ...) {
    FORMAT_NAME(name, format);
    int parent = open_directory();
    if (parent >= 0)
        unlinkat(parent, name, 0);
    close_quietly(parent);
}

double marker_time(const char *format, ...) {
    FORMAT_NAME(name, format);
    struct stat info;
    int file = open_marker(name, O_RDONLY);
    bool exists = file >= 0 && fstat(file, &info) == 0;
    close_quietly(file);
    return exists ? (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec * 1e-9 : 0;
}

unsigned markers_visit(void (*visit)(const char *rest, void *context), void *context,
                       const char *format, ...) {
    FORMAT_NAME(prefix, format);
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, versionsort);
    unsigned found = 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        bool matches = name[0] != '.' && starts_with(name, prefix);
        found += matches;
        if (matches && visit)
            visit(name + strlen(prefix), context);
        free(entries[i]);
    }
    free(entries);
    return found;
}
