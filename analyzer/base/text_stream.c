#include "analyzer/base/text_stream.h"

#include "analyzer/base/memory.h"

#include <string.h>

void add_to_text(struct text_stream *stream, const char *bytes, size_t size) {
    if (stream->size + size >= stream->capacity) {
        stream->capacity = 2 * stream->size + size + 1;
        *stream->text = not_null(realloc(*stream->text, stream->capacity));
    }
    *(char *)mempcpy(*stream->text + stream->size, bytes, size) = '\0';
    stream->size += size;
}

static ssize_t write_text(void *cookie, const char *bytes, size_t size) {
    add_to_text(cookie, bytes, size);
    return (ssize_t)size;
}

static int close_text(void *cookie) {
    free(cookie);
    return 0;
}

/* open_memstream would drop what it has no memory for, and report no error. */
FILE *open_text(char **text) {
    struct text_stream *stream = not_null(malloc(sizeof *stream));
    *text = not_null(calloc(1, 1));
    *stream = (struct text_stream){text, 0, 1};
    return not_null(fopencookie(stream, "w",
                                (cookie_io_functions_t){.write = write_text, .close = close_text}));
}
