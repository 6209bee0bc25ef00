#include "recorder/config/budget/profile.h"

#include "support/message.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROFILE_MAGIC "racetape-profile"
#define BLANKS " \t\r\n"

/* Of all numbers in a file, so that no sum overflows. */
#define LARGEST_TOTAL (UINT64_C(1) << 62)

enum {
    PROFILE_VERSION = 1,
    LONGEST_ROW_TEXT = 1 << 16, /* Longer ones are cut. */
    LONGEST_ROW = 4 * LONGEST_ROW_TEXT,
    MOST_NUMBERS = SHAPE_SIZES + 5,
    LARGEST_BLOCK_SIZE = 1 << 12,
};

static void write_row(FILE *out, const char *tag, const uint64_t *numbers, size_t count,
                      const char *text) {
    fputs(tag, out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, " %" PRIu64, numbers[i]);
    if (text && *text)
        fputc(' ', out);
    for (size_t i = 0; text && text[i] && i < LONGEST_ROW_TEXT; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte > ' ' && byte < 0x7f && byte != '%')
            fputc(byte, out);
        else
            fprintf(out, "%%%02x", byte);
    }
    fputc('\n', out);
}

/* This and the next functions take their fields off the front of `*rest`. */
static char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, BLANKS);
    char *end = word + strcspn(word, BLANKS);
    *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

/* A number that is too large becomes the largest. */
static bool take_row_numbers(char **rest, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *word = take_word(rest);
        char *end = NULL;
        numbers[i] = strtoull(word, &end, 10);
        if (*word < '0' || *word > '9' || *end)
            return false;
    }
    return true;
}

/* The byte that follows a percent sign, or 0. */
static char escaped_byte(const char *digits) {
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        return 0;
    return (char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
}

/* It takes all the rest, and decodes it in place. NULL if it is malformed. */
static const char *take_row_text(char **rest) {
    char *text = take_word(rest);
    size_t length = 0;
    for (const char *in = text; *in; in++) {
        char byte = *in;
        if (byte == '%') {
            if (!(byte = escaped_byte(in + 1)))
                return NULL;
            in += 2;
        }
        text[length++] = byte;
    }
    text[length] = '\0';
    return **rest || length > LONGEST_ROW_TEXT ? NULL : text;
}

#define NUMBERS(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

static void write_shape(FILE *out, const struct shape *shape) {
    const uint64_t *sizes = shape->sizes;
    write_row(out, "shape",
              NUMBERS(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], shape->launches,
                      shape->nanoseconds, 0, shape->steady_launches, shape->steady_advance_ns),
              NULL);
}

static void write_kernel(FILE *out, const struct profiled_kernel *kernel) {
    write_row(out, "kernel", NUMBERS(kernel->has_ptx, 0, kernel->samples, 0, 0), kernel->name);
    FOR_EACH (shape, kernel->shapes)
        write_shape(out, shape);
    FOR_EACH (line, kernel->lines)
        write_row(out, "line",
                  NUMBERS(line->number, line->samples, line->at_memory, line->at_barriers),
                  line->file);
    FOR_EACH (pc, kernel->pcs)
        write_row(out, "pc",
                  NUMBERS(pc->cubin >> 32, pc->cubin & UINT32_MAX, pc->offset, pc->samples,
                          pc->for_memory, pc->for_barriers),
                  NULL);
}

static void write_profile(FILE *out, const struct profile *profile) {
    write_row(out, PROFILE_MAGIC, NUMBERS(PROFILE_VERSION), NULL);
    write_row(out, "run",
              NUMBERS(profile->processes, profile->sampled_processes, profile->interval_cycles,
                      profile->lost_samples, profile->run_ns),
              profile->command);
    FOR_EACH (kernel, profile->kernels)
        if (kernel->shapes.count || kernel->lines.count || kernel->pcs.count)
            write_kernel(out, kernel);
    write_row(out, "end", NULL, 0, NULL);
}

bool profile_save(const struct profile *profile, const char *draft, const char *path) {
    FILE *out = fopen(draft, "we");
    if (!out)
        return false;
    write_profile(out, profile);
    bool is_written = !ferror(out);
    if (fclose(out) == 0 && is_written && rename(draft, path) == 0)
        return true;
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

static const char malformed[] = "is malformed";
static const char impossible[] = "holds impossible numbers";
static const char no_memory[] = "does not fit into memory";

struct loader {
    struct profile *profile;
    struct profiled_kernel *kernel; /* To which rows belong. */
    uint64_t numbers[MOST_NUMBERS], total;
    const char *text;
    bool has_ended;
};

static uint64_t larger(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* These return NULL, or what is wrong with the row. */
static const char *add_run(struct loader *loader) {
    struct profile *profile = loader->profile;
    const uint64_t *numbers = loader->numbers;
    profile->processes += numbers[0];
    profile->sampled_processes += numbers[1];
    profile->interval_cycles = larger(profile->interval_cycles, numbers[2]);
    profile->lost_samples += numbers[3];
    profile->run_ns += numbers[4];
    if (!profile->command && *loader->text && !(profile->command = strdup(loader->text)))
        return no_memory;
    return numbers[1] > numbers[0] ? impossible : NULL;
}

static const char *add_kernel(struct loader *loader) {
    const uint64_t *numbers = loader->numbers;
    struct profiled_kernel *kernel = loader->kernel = kernel_named(loader->profile, loader->text);
    if (!kernel)
        return no_memory;
    kernel->has_ptx |= numbers[0];
    kernel->samples += numbers[2];
    return numbers[0] > 1 ? impossible : NULL;
}

static const char *add_nothing(struct loader *loader) {
    (void)loader;
    return NULL;
}

static const char *add_shape(struct loader *loader) {
    const uint64_t *counts = loader->numbers + SHAPE_SIZES;
    for (size_t i = 0; i < SHAPE_SIZES; i++)
        if (loader->numbers[i] > (i < SHAPE_SIZES / 2 ? UINT32_MAX : LARGEST_BLOCK_SIZE))
            return impossible;
    if (!counts[0] || counts[3] > counts[0])
        return impossible;
    struct shape *shape = shape_of(loader->kernel, loader->numbers);
    if (!shape)
        return no_memory;
    shape->launches += counts[0];
    shape->nanoseconds += counts[1];
    shape->steady_launches += counts[3];
    shape->steady_advance_ns += counts[4];
    return NULL;
}

static const char *add_line(struct loader *loader) {
    const uint64_t *numbers = loader->numbers;
    struct source_line *line = line_at(loader->kernel, loader->text, numbers[0]);
    if (!line)
        return no_memory;
    line->samples += numbers[1];
    line->at_memory += numbers[2];
    line->at_barriers += numbers[3];
    return numbers[0] > UINT32_MAX || numbers[2] + numbers[3] > numbers[1] ? impossible : NULL;
}

static const char *add_pc(struct loader *loader) {
    const uint64_t *numbers = loader->numbers;
    struct pc_samples pc = {.cubin = numbers[0] << 32 | numbers[1],
                            .offset = numbers[2],
                            .samples = numbers[3],
                            .for_memory = numbers[4],
                            .for_barriers = numbers[5]};
    if (pc.for_memory + pc.for_barriers > pc.samples)
        return impossible;
    return add_samples(loader->kernel, &pc) ? NULL : no_memory;
}

static const char *add_end(struct loader *loader) {
    loader->has_ended = true;
    return NULL;
}

static const struct row_form {
    const char *tag;
    const char *(*add)(struct loader *loader);
    size_t numbers;
    bool has_text, needs_kernel;
} forms[] = {
    {"run", add_run, 5, true, false},
    {"kernel", add_kernel, 5, true, false},
    {"code", add_nothing, 9, false, true},
    {"executed", add_nothing, 9, false, true},
    {"shape", add_shape, SHAPE_SIZES + 5, false, true},
    {"line", add_line, 4, true, true},
    {"pc", add_pc, 6, false, true},
    {"end", add_end, 0, false, false},
};

static const char *add_row(struct loader *loader, char *rest) {
    const char *tag = take_word(&rest);
    const struct row_form *form = forms;
    while (form < forms + COUNT_OF(forms) && strcmp(form->tag, tag) != 0)
        form++;
    if (form == forms + COUNT_OF(forms))
        return *tag ? malformed : NULL;
    if (loader->has_ended || (form->needs_kernel && !loader->kernel))
        return "is out of place";
    if (!take_row_numbers(&rest, loader->numbers, form->numbers) ||
        !(loader->text = take_row_text(&rest)) || (*loader->text && !form->has_text))
        return malformed;
    for (size_t i = 0; i < form->numbers; i++)
        if (loader->numbers[i] > LARGEST_TOTAL ||
            (loader->total += loader->numbers[i]) > LARGEST_TOTAL)
            return impossible;
    return form->add(loader);
}

static const char cut_short[] = "is cut short; copy it again, or profile again";

static bool load_rows(struct profile *profile, const char *path, FILE *in, char *row) {
    struct loader loader = {profile};
    const char *fault = NULL;
    size_t number = 1;
    for (; !fault && fgets(row, LONGEST_ROW, in); number++)
        fault = strchr(row, '\n') || feof(in) ? add_row(&loader, row) : malformed;
    if (ferror(in))
        message("cannot read %s: %s", path, strerror(errno));
    else if (!loader.has_ended && feof(in))
        message("%s %s", path, cut_short);
    else if (fault)
        message("%s is damaged: line %zu %s", path, number, fault);
    return loader.has_ended && !fault && !ferror(in);
}

static const char foreign[] = "is not a profile; 'racetape profile' makes one";

/* NULL, or what is wrong with the file. */
static const char *read_heading(FILE *in) {
    char heading[64];
    if (!fgets(heading, sizeof heading, in))
        return "is empty; 'racetape profile' makes a profile";
    char *rest = heading + byte_order_mark_length(heading);
    const char *tag = take_word(&rest);
    uint64_t version = 0;
    if (feof(in) && *tag && starts_with(PROFILE_MAGIC, tag))
        return cut_short;
    if (strcmp(tag, PROFILE_MAGIC) != 0 || !take_row_numbers(&rest, &version, 1) || !version)
        return foreign;
    return version > PROFILE_VERSION ? "is from a newer racetape; use that, or profile again"
                                     : NULL;
}

bool profile_load(struct profile *profile, const char *path) {
    char *row = malloc(LONGEST_ROW);
    FILE *in = row ? fopen(path, "re") : NULL;
    const char *fault = in ? read_heading(in) : NULL;
    bool is_loaded = false;
    if (!in || ferror(in))
        message("cannot read the profile %s: %s", path, strerror(errno));
    else if (fault)
        message("%s %s", path, fault);
    else
        is_loaded = load_rows(profile, path, in, row);
    if (in)
        fclose(in);
    free(row);
    return is_loaded;
}

bool is_profile_file(const char *path) {
    FILE *in = fopen(path, "re");
    bool is_profile = in && read_heading(in) != foreign && !ferror(in);
    if (in)
        fclose(in);
    return is_profile;
}
