#include "analyzer/base/memory.h"

#include "analyzer/base/exit_status.h"
#include "support/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void *not_null(void *allocated) {
    if (allocated)
        return allocated;
    message("out of memory");
    _exit(EXIT_TROUBLE);
}

void *zeroed(size_t count, size_t size) {
    return not_null(calloc(count ? count : 1, size));
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return not_null(length < 0 ? NULL : text);
}

void *grow_items(void *items, size_t *capacity, size_t needed, size_t size) {
    *capacity = (needed > 2 * *capacity ? needed : 2 * *capacity) + 2;
    return not_null(reallocarray(items, *capacity, size));
}
