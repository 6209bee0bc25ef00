#include "recorder/profile/command/command.h"

#include "support/demangle.h"
#include "support/message.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRIEF_ROWS = 15,
    BRIEF_NAME = 60,
};

#define KERNEL_ROW "%9s %6s %9s %7s %8s  %-6s  "
#define LINE_ROW "%9s %6s %9s %7s %8s  "

struct printer {
    FILE *out;
    const struct profile *profile;
    size_t most_rows, most_characters;
    double kernel_seconds;
};

struct sample_sums {
    double all, at_memory, at_barriers;
};

/* A line's samples from all kernels. */
struct hot_line {
    const struct source_line *place;
    struct sample_sums samples;
    double seconds;
};

struct hot_lines {
    VECTOR(struct hot_line) list;
    struct map numbers; /* From key_of_line to 1 + an index. */
};

/* A number as a table shows it. */
struct cell {
    char text[24];
};

static struct cell count_cell(double count) {
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, count < 1e9 ? "%.0f" : "%.3g", count);
    return cell;
}

static int decimals_for(double value) {
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

static struct cell time_cell(double seconds) {
    static const char *const units[] = {" us", " ms", " s"};
    double value = seconds * 1e6;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    struct cell cell;
    if (value < 1e7)
        snprintf(cell.text, sizeof cell.text, "%.*f%s", decimals_for(value), value, units[unit]);
    else
        snprintf(cell.text, sizeof cell.text, "%.1e%s", value, units[unit]);
    return cell;
}

/* A dash if `whole` is 0. */
static struct cell share_cell(double part, double whole) {
    struct cell cell = {"-"};
    if (whole > 0)
        snprintf(cell.text, sizeof cell.text, "%.1f%%", 100 * part / whole);
    return cell;
}

static double seconds_of(const struct profiled_kernel *kernel) {
    return 1e-9 * (double)all_shapes(kernel).nanoseconds;
}

static void add_line_samples(struct sample_sums *sums, const struct source_line *line) {
    sums->all += (double)line->samples;
    sums->at_memory += (double)line->at_memory;
    sums->at_barriers += (double)line->at_barriers;
}

static struct sample_sums samples_of(const struct profiled_kernel *kernel,
                                     struct sample_sums sums) {
    FOR_EACH (line, kernel->lines)
        add_line_samples(&sums, line);
    return sums;
}

static void print_sampling(const struct printer *printer, const struct sample_sums *samples) {
    const struct profile *profile = printer->profile;
    if (samples->all <= 0) {
        fputs("Samples:   none, so there are only timings\n", printer->out);
        return;
    }
    fprintf(printer->out, "Samples:   %.0f, %s on memory and %s on barrier instructions",
            samples->all, share_cell(samples->at_memory, samples->all).text,
            share_cell(samples->at_barriers, samples->all).text);
    if (profile->sampled_processes < profile->processes)
        fprintf(printer->out, ", from %" PRIu64 " of the processes", profile->sampled_processes);
    if (profile->lost_samples)
        fprintf(printer->out, "; %" PRIu64 " more were lost", profile->lost_samples);
    fputc('\n', printer->out);
}

static void print_totals(const struct printer *printer) {
    const struct profile *profile = printer->profile;
    double advance = 0;
    struct sample_sums samples = {0};
    uint64_t launches = 0;
    FOR_EACH (kernel, profile->kernels) {
        samples = samples_of(kernel, samples);
        launches += all_shapes(kernel).launches;
        FOR_EACH (shape, kernel->shapes)
            advance += (double)shape->launches * advance_of_launch(shape);
    }
    fputs("Program:   ", printer->out);
    print_text_start(printer->out, profile->command ? profile->command : "",
                     printer->most_characters);
    fprintf(printer->out, "\nRun:       %s, %" PRIu64 " process%s with CUDA\n",
            time_cell(1e-9 * (double)profile->run_ns).text, profile->processes,
            profile->processes == 1 ? "" : "es");
    fprintf(printer->out,
            "Kernels:   %s in %" PRIu64 " launch%s, or %s with the host's time between\n",
            time_cell(printer->kernel_seconds).text, launches, launches == 1 ? "" : "es",
            time_cell(advance).text);
    print_sampling(printer, &samples);
}

static int compare_kernels(const void *left, const void *right) {
    const struct profiled_kernel *a = *(const struct profiled_kernel *const *)left;
    const struct profiled_kernel *b = *(const struct profiled_kernel *const *)right;
    uint64_t a_ns = all_shapes(a).nanoseconds;
    uint64_t b_ns = all_shapes(b).nanoseconds;
    return a_ns != b_ns ? COMPARE(b_ns, a_ns) : strcmp(a->name, b->name);
}

static void print_kernel(const struct printer *printer, const struct profiled_kernel *kernel) {
    double seconds = seconds_of(kernel);
    struct sample_sums samples = samples_of(kernel, (struct sample_sums){0});
    fprintf(printer->out, KERNEL_ROW, time_cell(seconds).text,
            share_cell(seconds, printer->kernel_seconds).text,
            count_cell((double)all_shapes(kernel).launches).text,
            share_cell(samples.at_memory, samples.all).text,
            share_cell(samples.at_barriers, samples.all).text,
            kernel->has_ptx ? "inline" : "binary");
    char *name = try_demangle(kernel->name, WITHOUT_PARAMETERS);
    print_text_start(printer->out, name ? name : kernel->name, printer->most_characters);
    free(name);
    fputc('\n', printer->out);
}

static void print_omitted(const struct printer *printer, size_t rows) {
    if (rows > printer->most_rows)
        fprintf(printer->out, "and %zu more, which --show lists\n", rows - printer->most_rows);
}

static bool print_kernels(const struct printer *printer) {
    VECTOR(const struct profiled_kernel *) kernels = {0};
    bool has_memory = true;
    FOR_EACH (kernel, printer->profile->kernels)
        has_memory = has_memory && TRY_PUSH(kernels, kernel);
    SORT(kernels, compare_kernels);
    size_t rows = 0;
    for (size_t i = 0; has_memory && i < kernels.count; i++) {
        const struct profiled_kernel *kernel = kernels.items[i];
        if (kernel->shapes.count && !rows)
            fprintf(printer->out, "\n" KERNEL_ROW "kernel\n", "time", "share", "launches", "memory",
                    "barriers", "engine");
        if (kernel->shapes.count && rows++ < printer->most_rows)
            print_kernel(printer, kernel);
    }
    print_omitted(printer, rows);
    RELEASE(kernels);
    return has_memory;
}

/* A kernel's time is divided among its lines as its samples are. */
static bool gather_lines(struct hot_lines *hot_lines, const struct profiled_kernel *kernel) {
    double samples = samples_of(kernel, (struct sample_sums){0}).all;
    double seconds = seconds_of(kernel);
    FOR_EACH (line, kernel->lines) {
        if (!*line->file || !line->samples)
            continue;
        uint64_t key = key_of_line(line->file, line->number);
        if (!(hot_lines->list.count && map_get(&hot_lines->numbers, key)) &&
            !(TRY_PUSH(hot_lines->list, (struct hot_line){line}) &&
              map_try_put(&hot_lines->numbers, key, (uint32_t)hot_lines->list.count)))
            return false;
        struct hot_line *hot = &hot_lines->list.items[map_get(&hot_lines->numbers, key) - 1];
        hot->seconds += seconds * (double)line->samples / samples;
        add_line_samples(&hot->samples, line);
    }
    return true;
}

static int compare_lines(const void *left, const void *right) {
    const struct hot_line *a = left;
    const struct hot_line *b = right;
    if (a->seconds != b->seconds)
        return a->seconds < b->seconds ? 1 : -1;
    int order = strcmp(a->place->file, b->place->file);
    return order ? order : COMPARE(a->place->number, b->place->number);
}

static void print_line(const struct printer *printer, const struct hot_line *hot) {
    fprintf(printer->out, LINE_ROW, time_cell(hot->seconds).text,
            share_cell(hot->seconds, printer->kernel_seconds).text,
            count_cell(hot->samples.all).text,
            share_cell(hot->samples.at_memory, hot->samples.all).text,
            share_cell(hot->samples.at_barriers, hot->samples.all).text);
    print_text(printer->out, hot->place->file);
    fprintf(printer->out, ":%" PRIu64 "\n", hot->place->number);
}

static bool print_lines(const struct printer *printer) {
    struct hot_lines hot_lines = {0};
    bool is_gathered = true;
    bool has_samples = false;
    FOR_EACH (kernel, printer->profile->kernels) {
        is_gathered &= gather_lines(&hot_lines, kernel);
        has_samples |= kernel->lines.count > 0;
    }
    SORT(hot_lines.list, compare_lines);
    if (hot_lines.list.count)
        fprintf(printer->out, "\n" LINE_ROW "line\n", "time", "share", "samples", "memory",
                "barriers");
    else if (has_samples)
        fputs("\nFor time by source line, build the kernels with -lineinfo.\n", printer->out);
    for (size_t i = 0; is_gathered && i < hot_lines.list.count && i < printer->most_rows; i++)
        print_line(printer, &hot_lines.list.items[i]);
    print_omitted(printer, hot_lines.list.count);
    RELEASE(hot_lines.list);
    map_release(&hot_lines.numbers);
    return is_gathered;
}

bool print_profile(FILE *out, const struct profile *profile, bool is_brief) {
    struct printer printer = {out, profile, is_brief ? BRIEF_ROWS : SIZE_MAX,
                              is_brief ? BRIEF_NAME : SIZE_MAX};
    FOR_EACH (kernel, profile->kernels)
        printer.kernel_seconds += seconds_of(kernel);
    print_totals(&printer);
    return print_kernels(&printer) && print_lines(&printer);
}
