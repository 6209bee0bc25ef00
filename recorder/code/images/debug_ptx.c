/* ptxas keeps the text with a NUL after each line, and empties the lines of .loc, .file, comments
 * and debug data. So the lines between two empty ones, a run, had one source line, and any
 * instruction that was made from the run tells which. That is as exact as the cubin's line table,
 * which starts no row where only the file or the caller changes. */
#include "recorder/code/images/forms.h"

#include "recorder/code/cubin/instruction.h"
#include "recorder/code/cubin/ptx_lines.h"
#include "support/message.h"
#include "support/text.h"
#include "support/vector.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef VECTOR(const char *) name_list;

/* Writes .loc directives, and at the end the files and function names that they refer to, in the
 * form that nvcc gives them. The names must last until then. */
struct directives {
    FILE *out;
    name_list files, functions;
    bool failed;
};

/* Its index among the names. */
static size_t number_of(struct directives *directives, name_list *names, const char *name) {
    for (size_t i = names->count; i-- > 0;)
        if (names->items[i] == name || strcmp(names->items[i], name) == 0)
            return i;
    size_t number = names->count;
    directives->failed |= !TRY_PUSH(*names, name);
    return number;
}

/* The cubin has no columns. The depth of inlining stands in, so that an inlined_at names one .loc
 * even where a function and its caller share a line. */
static void write_place(struct directives *directives, const struct source_place *place,
                        size_t depth) {
    size_t file = number_of(directives, &directives->files, place->file ? place->file : "");
    fprintf(directives->out, "%zu %" PRIu64 " %zu", file + 1, place->line, depth);
}

/* `places` are an instruction's and then those of the calls around it. */
static void write_location(struct directives *directives, const struct source_place *places,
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
        bool is_printable = *at >= ' ' && *at <= '~' && *at != '"';
        fprintf(out, is_printable ? "%c" : "\\%03o", *at);
    }
    fputs("\"\n", out);
}

static void write_function_names(FILE *out, const name_list *functions) {
    fputs("\t.section\t.debug_str\n\t{\n", out);
    for (size_t i = 0; i < functions->count; i++) {
        fprintf(out, "$L__info_string%zu:\n.b8 ", i);
        for (const char *at = functions->items[i]; *at; at++)
            fprintf(out, "%u,", (unsigned char)*at);
        fputs("0\n", out);
    }
    fputs("\t}\n", out);
}

/* False if memory has run out. */
static bool finish_directives(struct directives *directives) {
    for (size_t i = 0; i < directives->files.count; i++)
        write_file(directives->out, i + 1, directives->files.items[i]);
    if (directives->functions.count)
        write_function_names(directives->out, &directives->functions);
    RELEASE(directives->files);
    RELEASE(directives->functions);
    return !directives->failed;
}

/* An instruction that was made from a line of the PTX, and a site if the line has one. */
struct code_position {
    size_t section; /* 0 if the line left no instruction. */
    uint64_t offset;
    bool is_site;
};

static void find_code_in_section(const struct ptx_lines *ptx, size_t section,
                                 struct code_position *positions) {
    const struct cubin *cubin = ptx->copy;
    const Elf_Data *code = cubin_section_data(cubin, section);
    size_t size = code && code->d_buf ? code->d_size : 0;
    for (size_t offset = 0; offset + INSTRUCTION_BYTES <= size; offset += INSTRUCTION_BYTES) {
        struct code_position *position = &positions[ptx_line_of(ptx, section, offset)];
        const uint8_t *instruction = (const uint8_t *)code->d_buf + offset;
        bool is_site = decode_instruction(instruction, cubin->architecture).operation != 0;
        if (!position->section || (is_site && !position->is_site))
            *position = (struct code_position){section, offset, is_site};
    }
}

/* One for each line and one more, for the caller to free. NULL if memory runs out. */
static struct code_position *find_code_of_lines(const struct ptx_lines *ptx) {
    struct code_position *positions = calloc(ptx->count + 1, sizeof *positions);
    for (Elf_Scn *section = NULL;
         ptx->table && positions && (section = elf_nextscn(ptx->copy->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            find_code_in_section(ptx, elf_ndxscn(section), positions);
    }
    return positions;
}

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

/* The debug sections have lost their data, and one may have lost its closing brace too. */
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

/* A run that left no instruction keeps the line of the one before. */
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
    struct ptx_lines ptx = {0};
    if (cubin && ptx_lines_open(&ptx, cubin))
        text = (struct text){ptx.lines, ptx.count, find_code_of_lines(&ptx)};
    if (text.code && !has_lost_code(&text)) {
        text.sources = lines_open(cubin);
        result = format_text(&text);
    }
    lines_close(text.sources);
    free(text.code);
    ptx_lines_close(&ptx);
    cubin_close(cubin);
    return result;
}
