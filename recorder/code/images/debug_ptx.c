/* ptxas keeps the text with a NUL after each line, and empties the lines of .loc, .file, comments
 * and debug data. So the lines between two empty ones, a run, had one source line, and any
 * instruction that was made from the run tells which. That is as exact as the cubin's line table,
 * which starts no row where only the file or the caller changes. */
#include "recorder/code/images/debug_ptx.h"

#include "recorder/code/images/directives.h"
#include "recorder/code/images/line_code.h"
#include "support/message.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_INLINING = 256,
    FARTHEST_MERGE = 256, /* In lines. */
};

struct text {
    const char **lines;
    size_t count;
    struct code_position *code; /* For each line. */
    struct line_table *sources;
};

/* What the lines so far have left open. */
struct scan {
    long depth;
    bool in_comment, in_statement, in_section;
    bool wants_location;
};

static bool split_lines(struct text *text, const Elf_Data *section) {
    const char *start = section ? section->d_buf : NULL;
    const char *last = start ? memrchr(start, 0, section->d_size) : NULL;
    for (const char *line = start; last && line <= last; line += strlen(line) + 1)
        text->count++;
    text->lines = text->count ? calloc(text->count, sizeof *text->lines) : NULL;
    for (size_t i = 0; text->lines && i < text->count; i++)
        text->lines[i] = i ? strchr(text->lines[i - 1], 0) + 1 : start;
    return text->lines != NULL;
}

static void scan_line(struct scan *scan, const char *line) {
    for (const char *at = line; *at && (scan->in_comment || !starts_with(at, "//")); at++) {
        if (starts_with(at, scan->in_comment ? "*/" : "/*")) {
            scan->in_comment = !scan->in_comment;
            at++;
        } else if (!scan->in_comment && !strchr(" \t\r", *at)) {
            scan->depth += (*at == '{') - (*at == '}');
            scan->in_statement = !strchr(";{}:", *at);
        }
    }
}

/* The sections are empty shells, and one may have lost its closing brace with its data. */
static bool is_in_section(struct scan *scan, const char *line) {
    bool is_inside = starts_with(line, ".section") || (scan->in_section && line[0] != '.');
    scan->in_section = is_inside && !strchr(line, '}');
    return is_inside;
}

/* Whether two lines have the same operation, and the same base in their brackets. */
static bool are_like_accesses(const char *one, const char *other) {
    const char *base = strchr(one, '[');
    const char *other_base = strchr(other, '[');
    return base && other_base && strncmp(one, other, strcspn(one, " \t") + 1) == 0 &&
           strncmp(base, other_base, strcspn(base, "+]")) == 0 &&
           strcspn(base, "+]") == strcspn(other_base, "+]");
}

static bool starts_function(const char *line) {
    return line[0] == '.' && (strstr(line, ".entry") || strstr(line, ".func"));
}

/* An access without code of its own was mostly merged with one like it, close by. */
static const struct code_position *find_merged(const struct text *text, size_t access) {
    bool has_ended[] = {false, false};
    for (size_t distance = 1; distance <= FARTHEST_MERGE; distance++) {
        const size_t sides[] = {access - distance, access + distance};
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            has_ended[i] |= sides[i] >= text->count || starts_function(text->lines[sides[i]]);
            if (!has_ended[i] && text->code[sides[i]].is_site &&
                are_like_accesses(text->lines[access], text->lines[sides[i]]))
                return &text->code[sides[i]];
        }
    }
    return NULL;
}

/* Sites come first, since ptxas gives the instructions that it adds the lines of any neighbour. */
static const struct code_position *find_code_of_run(const struct text *text, size_t first) {
    const struct code_position *found = NULL;
    size_t end = first;
    for (; end < text->count && *text->lines[end]; end++) {
        if (text->code[end].is_site)
            return &text->code[end];
        if (!found && text->code[end].section)
            found = &text->code[end];
    }
    for (size_t i = first; !found && i < end; i++)
        if (strchr(text->lines[i], '['))
            found = find_merged(text, i);
    return found;
}

/* A run that left no trace keeps the line of the one before. */
static void locate_run(const struct text *text, size_t first, struct directives *directives) {
    const struct code_position *code = find_code_of_run(text, first);
    struct source_place places[DEEPEST_INLINING];
    if (code)
        write_location(
            directives, places,
            lines_lookup(text->sources, code->section, code->offset, places, DEEPEST_INLINING));
}

static void write_line(const struct text *text, size_t index, struct scan *scan,
                       struct directives *directives) {
    const char *line = text->lines[index];
    if (!*line) {
        scan->wants_location = true;
        return;
    }
    if (scan->wants_location && scan->depth > 0 && !scan->in_statement && !scan->in_comment) {
        locate_run(text, index, directives);
        scan->wants_location = false;
    }
    bool is_outside = scan->depth == 0;
    scan_line(scan, line);
    fprintf(directives->out, "%s\n", line);
    if (is_outside && scan->depth > 0) {
        locate_run(text, index, directives);
        scan->wants_location = false;
    }
}

/* Handwritten PTX may have an instruction after a .loc on the same line. */
static bool has_lost_code(const struct text *text) {
    for (size_t i = 0; i < text->count; i++)
        if (text->code[i].section && !*text->lines[i])
            return true;
    return false;
}

static bool write_text(const struct text *text, FILE *out) {
    struct directives directives = {out};
    struct scan scan = {0};
    bool is_debug = false;
    for (size_t i = 0; i < text->count; i++) {
        is_debug |= starts_with(text->lines[i], ".target") && strstr(text->lines[i], "debug");
        if (!is_in_section(&scan, text->lines[i]))
            write_line(text, i, &scan, &directives);
    }
    if (is_debug) /* ptxas insists on these. */
        fputs("\t.section\t.debug_abbrev\n\t{\n\t}\n\t.section\t.debug_info\n\t{\n\t}\n", out);
    return finish_directives(&directives) && !ferror(out);
}

static char *format_text(const struct text *text) {
    char *result = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&result, &size);
    bool is_whole = out && write_text(text, out);
    if (out && fclose(out) == 0 && is_whole)
        return result;
    free(result);
    return NULL;
}

char *recover_ptx(const void *image, size_t size) {
    struct cubin *cubin = cubin_open(image, size);
    struct text text = {0};
    char *result = NULL;
    if (cubin && split_lines(&text, cubin_named_data(cubin, PTX_SECTION, "")))
        text.code = find_code_of_lines(image, size, text.count);
    if (text.code && !has_lost_code(&text)) {
        text.sources = lines_open(cubin);
        result = format_text(&text);
    }
    lines_close(text.sources);
    free(text.code);
    free(text.lines);
    cubin_close(cubin);
    return result;
}
