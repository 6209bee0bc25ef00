#include "support/demangle.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct output {
    char *text;
    size_t length;
    bool lacks_memory;
};

static void append(const char *piece, size_t size, void *context) {
    struct output *output = context;
    char *longer = realloc(output->text, output->length + size + 1);
    if (!longer) {
        output->lacks_memory = true;
        return;
    }
    memcpy(longer + output->length, piece, size);
    output->text = longer;
    output->length += size;
    longer[output->length] = '\0';
}

/* cplus_demangle_v3 would answer a lack of memory as it does a name that is not mangled. */
char *try_demangle(const char *name, enum name_form form) {
    struct output output = {0};
    int options = DMGL_ANSI | (form == WITH_PARAMETERS ? DMGL_PARAMS : 0);
    bool is_mangled = cplus_demangle_v3_callback(name, options, append, &output);
    if (is_mangled && output.text && !output.lacks_memory)
        return output.text;
    free(output.text);
    return output.lacks_memory ? NULL : strdup(name);
}
