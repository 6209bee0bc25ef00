#include "recorder/profile/file.h"

#include "recorder/profile/rows.h"
#include "support/message.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define NUMBERS(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

static void write_shape(FILE *out, const struct shape *shape) {
    const uint64_t *sizes = shape->sizes;
    write_row(out, "shape",
              NUMBERS(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], shape->launches,
                      shape->nanoseconds, shape->first_advance_ns, shape->steady_launches,
                      shape->steady_advance_ns),
              NULL);
}

static void write_kernel(FILE *out, const struct profiled_kernel *kernel) {
    write_row(
        out, "kernel",
        NUMBERS(kernel->has_ptx, kernel->sampled_ns, kernel->samples, kernel->busy, kernel->issued),
        kernel->name);
    if (kernel->in_code[ANY_INSTRUCTION])
        write_row(out, "code", kernel->in_code, INSTRUCTION_KINDS, NULL);
    if (kernel->executed[ANY_INSTRUCTION])
        write_row(out, "executed", kernel->executed, INSTRUCTION_KINDS, NULL);
    FOR_EACH_VALUE (const struct shape, shape, kernel->shapes)
        write_shape(out, shape);
    FOR_EACH_VALUE (const struct source_line, line, kernel->lines)
        write_row(out, "line",
                  NUMBERS(line->number, line->samples, line->at_memory, line->at_barriers),
                  line->file);
    FOR_EACH_VALUE (const struct spot, spot, kernel->spots)
        write_row(out, "pc",
                  NUMBERS(spot->cubin >> 32, spot->cubin & UINT32_MAX, spot->offset, spot->samples,
                          spot->busy, spot->issued, spot->for_memory, spot->for_barriers),
                  NULL);
}

static void write_profile(FILE *out, const struct profile *profile) {
    write_row(out, PROFILE_MAGIC, NUMBERS(PROFILE_VERSION), NULL);
    write_row(out, "run",
              NUMBERS(profile->processes, profile->sampled_processes, profile->interval_cycles,
                      profile->lost_samples, profile->run_ns),
              profile->command);
    FOR_EACH_VALUE (const struct profiled_kernel, kernel, profile->kernels)
        if (kernel->shapes.count || kernel->lines.count || kernel->spots.count)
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
