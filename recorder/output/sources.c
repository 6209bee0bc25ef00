#include "recorder/output/sources.h"

#include "recorder/config/settings.h"
#include "recorder/output/output.h"
#include "support/paths.h"
#include "support/text.h"

#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_INDENTATION_BYTES = 120,
    MAX_EXCERPT_BYTES = 1 << 20, /* In one process. */
};

struct line {
    char *text; /* NULL if memory ran out. */
    atomic_bool is_written;
};

struct source {
    struct source *next;
    uint64_t size;
    struct line *lines;
    size_t line_count;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct source *sources; /* Guarded by `lock`. */
static atomic_size_t excerpt_bytes;
static bool is_withheld;

/* As the library is loaded, since the program may clear its environment later. */
__attribute__((constructor)) static void read_setting(void) {
    is_withheld = getenv(NO_SOURCE_VARIABLE);
}

static size_t indentation_of(const char *line) {
    return strspn(line, " \t");
}

static char *bounded_copy(const char *line) {
    line += byte_order_mark_length(line);
    if (indentation_of(line) > MAX_INDENTATION_BYTES)
        line += indentation_of(line) - MAX_INDENTATION_BYTES;
    size_t length = strnlen(line, indentation_of(line) + RT_MAX_CODE_BYTES);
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
            struct line *grown = reallocarray(source->lines, capacity, sizeof *grown);
            if (!grown)
                break;
            source->lines = grown;
        }
        source->lines[source->line_count++] = (struct line){bounded_copy(line)};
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

static void write_excerpt(const struct source *source, uint64_t middle) {
    uint64_t number = middle > RT_EXCERPT_CONTEXT ? middle - RT_EXCERPT_CONTEXT : 1;
    for (; number <= middle + RT_EXCERPT_CONTEXT && number <= source->line_count; number++) {
        struct line *line = &source->lines[number - 1];
        if (!line->text || atomic_exchange(&line->is_written, true))
            continue;
        excerpt_bytes += strlen(line->text) + 1;
        output_record(
            &(struct rt_record){RT_RECORD_EXCERPT, .excerpt = {source->path, number, line->text}});
    }
}

void add_source(struct rt_frame *frame, uint64_t compiled_size) {
    if (!frame->file || !frame->line)
        return;
    pthread_mutex_lock(&lock);
    const struct source *source = find_source(frame->file);
    pthread_mutex_unlock(&lock);
    if (!source || frame->line > source->line_count ||
        (compiled_size && compiled_size != source->size))
        return;
    const char *text = source->lines[frame->line - 1].text;
    if (!text)
        return;
    frame->text = text + indentation_of(text);
    if (is_withheld) {
        frame->code_hash = rt_code_hash(frame);
        frame->text = NULL;
    } else if (excerpt_bytes < MAX_EXCERPT_BYTES) {
        write_excerpt(source, frame->line);
    }
}
