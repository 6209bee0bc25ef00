#include "recorder/code/images/directives.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static size_t number_of(struct directives *directives, struct names *names, const char *name) {
    for (size_t i = names->count; i-- > 0;)
        if (names->items[i] == name || strcmp(names->items[i], name) == 0)
            return i;
    const char **grown = reallocarray(names->items, names->count + 1, sizeof *grown);
    directives->failed |= !grown;
    if (!grown)
        return 0;
    names->items = grown;
    grown[names->count] = name;
    return names->count++;
}

/* The cubin has no columns. The depth of inlining stands in, so that an inlined_at names one .loc
 * even where a function and its caller share a line. */
static void write_place(struct directives *directives, const struct source_place *place,
                        size_t depth) {
    size_t file = number_of(directives, &directives->files, place->file ? place->file : "");
    fprintf(directives->out, "%zu %" PRIu64 " %zu", file + 1, place->line, depth);
}

void write_location(struct directives *directives, const struct source_place *places,
                    size_t count) {
    for (size_t depth = 0; depth < count; depth++) {
        const struct source_place *place = &places[count - 1 - depth];
        fputs("\t.loc\t", directives->out);
        write_place(directives, place, depth);
        if (depth) {
            const char *function = place->function ? place->function : "";
            fprintf(directives->out, ", function_name $L__info_string%zu, inlined_at ",
                    number_of(directives, &directives->functions, function));
            write_place(directives, place + 1, depth - 1);
        }
        fputc('\n', directives->out);
    }
}

/* ptxas takes only ASCII, and has kept the escapes of the original as they were. */
static void write_file(FILE *out, size_t number, const char *path) {
    fprintf(out, "\t.file\t%zu \"", number);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        bool is_plain = *at >= ' ' && *at <= '~' && *at != '"';
        fprintf(out, is_plain ? "%c" : "\\%03o", *at);
    }
    fputs("\"\n", out);
}

static void write_function_names(FILE *out, const struct names *functions) {
    fputs("\t.section\t.debug_str\n\t{\n", out);
    for (size_t i = 0; i < functions->count; i++) {
        fprintf(out, "$L__info_string%zu:\n.b8 ", i);
        for (const char *at = functions->items[i]; *at; at++)
            fprintf(out, "%u,", (unsigned char)*at);
        fputs("0\n", out);
    }
    fputs("\t}\n", out);
}

bool finish_directives(struct directives *directives) {
    for (size_t i = 0; i < directives->files.count; i++)
        write_file(directives->out, i + 1, directives->files.items[i]);
    if (directives->functions.count)
        write_function_names(directives->out, &directives->functions);
    free(directives->files.items);
    free(directives->functions.items);
    return !directives->failed;
}
