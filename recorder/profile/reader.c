#include "recorder/profile/file.h"

#include "recorder/profile/rows.h"
#include "support/message.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Of all numbers in a file, so that no sum overflows. */
#define LARGEST_TOTAL (UINT64_C(1) << 62)

enum {
    MOST_NUMBERS = SHAPE_SIZES + 5,
    LARGEST_BLOCK_SIZE = 1 << 12,
};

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
    kernel->sampled_ns += numbers[1];
    kernel->samples += numbers[2];
    kernel->busy += numbers[3];
    kernel->issued += numbers[4];
    return numbers[0] > 1 || numbers[3] > numbers[2] || numbers[4] > numbers[3] ? impossible : NULL;
}

static const char *add_kinds(uint64_t *sums, const uint64_t *numbers) {
    for (size_t kind = 0; kind < INSTRUCTION_KINDS; kind++) {
        if (numbers[kind] > numbers[ANY_INSTRUCTION])
            return impossible;
        sums[kind] += numbers[kind];
    }
    return NULL;
}

static const char *add_code(struct loader *loader) {
    return add_kinds(loader->kernel->in_code, loader->numbers);
}

static const char *add_executed(struct loader *loader) {
    return add_kinds(loader->kernel->executed, loader->numbers);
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
    shape->first_advance_ns = larger(shape->first_advance_ns, counts[2]);
    shape->steady_launches += counts[3];
    shape->steady_advance_ns += counts[4];
    return NULL;
}

static const char *add_line(struct loader *loader) {
    const uint64_t *numbers = loader->numbers;
    struct source_line *line = line_at(&loader->kernel->lines, loader->text, numbers[0]);
    if (!line)
        return no_memory;
    line->samples += numbers[1];
    line->at_memory += numbers[2];
    line->at_barriers += numbers[3];
    return numbers[0] > UINT32_MAX || numbers[2] + numbers[3] > numbers[1] ? impossible : NULL;
}

static const char *add_spot(struct loader *loader) {
    const uint64_t *numbers = loader->numbers;
    struct spot spot = {.cubin = numbers[0] << 32 | numbers[1],
                        .offset = numbers[2],
                        .samples = numbers[3],
                        .busy = numbers[4],
                        .issued = numbers[5],
                        .for_memory = numbers[6],
                        .for_barriers = numbers[7]};
    if (spot.busy > spot.samples || spot.issued > spot.busy ||
        spot.for_memory + spot.for_barriers > spot.samples)
        return impossible;
    return add_samples(loader->kernel, &spot) ? NULL : no_memory;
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
    {"code", add_code, INSTRUCTION_KINDS, false, true},
    {"executed", add_executed, INSTRUCTION_KINDS, false, true},
    {"shape", add_shape, SHAPE_SIZES + 5, false, true},
    {"line", add_line, 4, true, true},
    {"pc", add_spot, 8, false, true},
    {"end", add_end, 0, false, false},
};

static const char *add_row(struct loader *loader, char *rest) {
    const char *tag = take_row_tag(&rest);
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
    const char *tag = take_row_tag(&rest);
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
