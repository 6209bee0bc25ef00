#include "recorder/inject/sources.h"

#include "support/paths.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_LINE_BYTES = 240,
};

struct source {
    struct source *next;
    uint64_t size;
    char **lines;
    size_t line_count;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct source *sources; /* Guarded by `lock`. */

static char *trimmed_copy(const char *line) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line += strspn(line, " \t");
    size_t length = strnlen(line, MAX_LINE_BYTES);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    return strndup(line, length);
}

static void read_lines(struct source *source) {
    struct stat info;
    if (is_system_source(source->path) || stat(source->path, &info) != 0 ||
        !S_ISREG(info.st_mode) || info.st_size > MAX_FILE_BYTES)
        return;
    FILE *file = fopen(source->path, "re");
    if (!file)
        return;
    source->size = (uint64_t)info.st_size;
    char *line = NULL;
    for (size_t line_size = 0, capacity = 0; getline(&line, &line_size, file) >= 0;) {
        if (source->line_count == capacity) {
            capacity = 2 * capacity + 64;
            char **grown = reallocarray(source->lines, capacity, sizeof *grown);
            if (!grown)
                break;
            source->lines = grown;
        }
        source->lines[source->line_count++] = trimmed_copy(line);
    }
    free(line);
    fclose(file);
}

static const struct source *find_source(const char *path) {
    for (const struct source *source = sources; source; source = source->next)
        if (strcmp(source->path, path) == 0)
            return source;
    struct source *source = calloc(1, sizeof *source + strlen(path) + 1);
    if (!source)
        return NULL;
    memcpy(source->path, path, strlen(path) + 1);
    read_lines(source);
    source->next = sources;
    sources = source;
    return source;
}

const char *source_line(const char *path, uint64_t compiled_size, uint64_t line) {
    pthread_mutex_lock(&lock);
    const struct source *source = find_source(path);
    pthread_mutex_unlock(&lock);
    if (!source || line == 0 || line > source->line_count ||
        (compiled_size && compiled_size != source->size))
        return NULL;
    return source->lines[line - 1];
}
