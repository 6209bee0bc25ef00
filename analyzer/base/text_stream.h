/* Text that grows. The caller frees it. */
#ifndef RACETAPE_BASE_TEXT_STREAM_H
#define RACETAPE_BASE_TEXT_STREAM_H

#include <stdio.h>

/* Ready when zeroed and given a `text` that is NULL. */
struct text_stream {
    char **text;
    size_t size, capacity;
};

void add_to_text(struct text_stream *stream, const char *bytes, size_t size);

/* A stream that cannot fail. Once it is closed, `text` has all that was written to it. */
FILE *open_text(char **text);

#endif
