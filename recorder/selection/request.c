#include "recorder/selection/request.h"

#include "recorder/selection/wildcards.h"
#include "support/message.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool append_line(char **lines, const char *line) {
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", *lines ? *lines : "", *lines ? "\n" : "", line) < 0) {
        message("out of memory");
        return false;
    }
    free(*lines);
    *lines = joined;
    return true;
}

bool request_filter(struct selection_request *request, enum filter_kind kind, const char *text) {
    struct filters filters = {0};
    bool is_valid = parse_filter(&filters, kind, text);
    bool leaves_out = filters_omit_launches(&filters) || filters.block_step || filters.only_space;
    free_filters(&filters);
    if (!filter_options[kind].repeats) {
        free(request->values[kind]);
        request->values[kind] = NULL;
    }
    return is_valid && (!leaves_out || append_line(&request->values[kind], text));
}

static bool needs_quotes(const char *word) {
    while (*word && (isalnum((unsigned char)*word) || strchr("_-+=.,:/@%", *word)))
        word++;
    return *word != '\0';
}

void print_option(FILE *out, const char *name, const char *value) {
    fprintf(out, " --%s", name);
    if (!value)
        return;
    const char *quote = needs_quotes(value) ? "'" : "";
    fprintf(out, " %s", quote);
    for (const char *at = value; *at; at++)
        if (*at == '\'')
            fputs("'\\''", out);
        else
            fputc(*at, out);
    fputs(quote, out);
}

void print_request(FILE *out, const struct selection_request *request) {
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
        char *copy = request->values[kind] ? strdup(request->values[kind]) : NULL;
        for (char *rest = copy, *line; (line = next_pattern_line(&rest));)
            print_option(out, filter_options[kind].name, line);
        free(copy);
    }
}
