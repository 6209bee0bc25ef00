#include "recorder/output/sources.h"

#include "recorder/config/settings.h"
#include "recorder/output/output.h"
#include "support/map.h"
#include "support/paths.h"
#include "support/text.h"
#include "support/vector.h"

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
    uint64_t size;
    VECTOR(struct line) lines;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map sources; /* By their paths. Guarded by `lock`. */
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
    for (size_t size = 0;
         getline(&line, &size, file) >= 0 && TRY_RESERVE(source->lines, source->lines.count + 1);)
        source->lines.items[source->lines.count++] = (struct line){bounded_copy(line)};
    free(line);
    fclose(file);
}

static const struct source *find_source(const char *path) {
    pthread_mutex_lock(&lock);
    size_t known = sources.count;
    struct source *source = map_intern(&sources, path, offsetof(struct source, path));
    if (sources.count > known)
        read_lines(source);
    pthread_mutex_unlock(&lock);
    return source;
}

static void write_excerpt(const struct source *source, uint64_t middle) {
    uint64_t number = middle > RT_EXCERPT_CONTEXT ? middle - RT_EXCERPT_CONTEXT : 1;
    for (; number <= middle + RT_EXCERPT_CONTEXT && number <= source->lines.count; number++) {
        struct line *line = &source->lines.items[number - 1];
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
    const struct source *source = find_source(frame->file);
    if (!source || frame->line > source->lines.count ||
        (compiled_size && compiled_size != source->size))
        return;
    const char *text = source->lines.items[frame->line - 1].text;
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
