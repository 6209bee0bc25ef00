#include "recorder/config/budget/profile.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

uint64_t key_of_kernel(const char *name) {
    return XXH3_64bits(name, strlen(name));
}

uint64_t key_of_shape(const uint64_t sizes[SHAPE_SIZES]) {
    return XXH3_64bits(sizes, SHAPE_SIZES * sizeof *sizes);
}

struct profiled_kernel *kernel_named(struct profile *profile, const char *name) {
    size_t size = strlen(name) + 1;
    size_t known = profile->kernels.count;
    struct profiled_kernel *kernel =
        table_at(&profile->kernels, key_of_kernel(name), sizeof *kernel + size);
    if (profile->kernels.count > known)
        memcpy(kernel->name, name, size);
    return kernel;
}

struct shape *shape_of(struct profiled_kernel *kernel, const uint64_t sizes[SHAPE_SIZES]) {
    struct shape *shape = table_at(&kernel->shapes, key_of_shape(sizes), sizeof *shape);
    if (shape)
        memcpy(shape->sizes, sizes, sizeof shape->sizes);
    return shape;
}

bool add_samples(struct profiled_kernel *kernel, const struct spot *samples) {
    struct spot *spot = table_at(&kernel->spots, samples->cubin + samples->offset, sizeof *spot);
    if (!spot)
        return false;
    spot->cubin = samples->cubin;
    spot->offset = samples->offset;
    spot->samples += samples->samples;
    spot->busy += samples->busy;
    spot->issued += samples->issued;
    spot->for_memory += samples->for_memory;
    spot->for_barriers += samples->for_barriers;
    return true;
}

struct source_line *line_at(struct table *lines, const char *file, uint64_t number) {
    size_t size = strlen(file) + 1;
    size_t known = lines->count;
    struct source_line *line =
        table_at(lines, XXH3_64bits_withSeed(file, size, number), sizeof *line + size);
    if (lines->count > known) {
        line->number = number;
        memcpy(line->file, file, size);
    }
    return line;
}

struct shape all_shapes(const struct profiled_kernel *kernel) {
    struct shape all = {0};
    FOR_EACH_VALUE (const struct shape, shape, kernel->shapes) {
        all.launches += shape->launches;
        all.nanoseconds += shape->nanoseconds;
    }
    return all;
}

void profile_release(struct profile *profile) {
    FOR_EACH_VALUE (struct profiled_kernel, kernel, profile->kernels) {
        table_release(&kernel->shapes);
        table_release(&kernel->spots);
        table_release(&kernel->lines);
    }
    table_release(&profile->kernels);
    free(profile->command);
    *profile = (struct profile){0};
}
