#include "analyzer/base/text.h"

#include "analyzer/base/memory.h"

char *valid_text(const char *bytes) {
    char *text = not_null(strdup(bytes));
    drop_invalid_bytes(text);
    return text;
}

void message_as_text(char *text) {
    fputs("racetape: ", stderr);
    print_text(stderr, text);
    fputc('\n', stderr);
    free(text);
}
