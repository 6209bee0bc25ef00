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

uint64_t key_of_line(const char *file, uint64_t number) {
    return XXH3_64bits_withSeed(file, strlen(file), number);
}

#define NUMBERED(vector, number) ((number) ? &(vector).items[(number)-1] : NULL)

/* Appends an item and gives its address, or NULL if memory runs out. */
#define ADD(vector, numbers, key, ...)                                                             \
    (TRY_RESERVE(vector, (vector).count + 1) &&                                                    \
             map_try_put(&(numbers), key, (uint32_t)(vector).count + 1)                            \
         ? ((vector).items[(vector).count] = __VA_ARGS__, &(vector).items[(vector).count++])       \
         : NULL)

struct profiled_kernel *find_profiled_kernel(const struct profile *profile, const char *name) {
    uint32_t number = map_get(&profile->kernel_numbers, key_of_kernel(name));
    return NUMBERED(profile->kernels, number);
}

struct shape *find_shape(const struct profiled_kernel *kernel, const uint64_t sizes[SHAPE_SIZES]) {
    uint32_t number = map_get(&kernel->shape_numbers, key_of_shape(sizes));
    return NUMBERED(kernel->shapes, number);
}

struct profiled_kernel *kernel_named(struct profile *profile, const char *name) {
    struct profiled_kernel *kernel = find_profiled_kernel(profile, name);
    char *copy = kernel ? NULL : strdup(name);
    if (copy && !(kernel = ADD(profile->kernels, profile->kernel_numbers, key_of_kernel(name),
                               (struct profiled_kernel){.name = copy})))
        free(copy);
    return kernel;
}

struct shape *shape_of(struct profiled_kernel *kernel, const uint64_t sizes[SHAPE_SIZES]) {
    struct shape *shape = find_shape(kernel, sizes);
    if (!shape && (shape = ADD(kernel->shapes, kernel->shape_numbers, key_of_shape(sizes),
                               (struct shape){0})))
        memcpy(shape->sizes, sizes, sizeof shape->sizes);
    return shape;
}

struct source_line *line_at(struct profiled_kernel *kernel, const char *file, uint64_t number) {
    uint64_t key = key_of_line(file, number);
    struct source_line *line = NUMBERED(kernel->lines, map_get(&kernel->line_numbers, key));
    char *copy = line ? NULL : strdup(file);
    if (copy && !(line = ADD(kernel->lines, kernel->line_numbers, key,
                             (struct source_line){number, .file = copy})))
        free(copy);
    return line;
}

bool add_samples(struct profiled_kernel *kernel, const struct pc_samples *samples) {
    uint64_t key = samples->cubin + samples->offset;
    struct pc_samples *pc = NUMBERED(kernel->pcs, map_get(&kernel->pc_numbers, key));
    if (!pc && !(pc = ADD(kernel->pcs, kernel->pc_numbers, key, (struct pc_samples){0})))
        return false;
    pc->cubin = samples->cubin;
    pc->offset = samples->offset;
    pc->samples += samples->samples;
    pc->for_memory += samples->for_memory;
    pc->for_barriers += samples->for_barriers;
    return true;
}

struct shape all_shapes(const struct profiled_kernel *kernel) {
    struct shape all = {0};
    FOR_EACH (shape, kernel->shapes) {
        all.launches += shape->launches;
        all.nanoseconds += shape->nanoseconds;
    }
    return all;
}

double duration_of_launch(const struct shape *shape) {
    return 1e-9 * (double)shape->nanoseconds / (double)shape->launches;
}

double advance_of_launch(const struct shape *shape) {
    return shape->steady_launches
               ? 1e-9 * (double)shape->steady_advance_ns / (double)shape->steady_launches
               : duration_of_launch(shape);
}

void profile_release(struct profile *profile) {
    FOR_EACH (kernel, profile->kernels) {
        FOR_EACH (line, kernel->lines)
            free(line->file);
        RELEASE(kernel->shapes);
        RELEASE(kernel->pcs);
        RELEASE(kernel->lines);
        map_release(&kernel->shape_numbers);
        map_release(&kernel->pc_numbers);
        map_release(&kernel->line_numbers);
        free(kernel->name);
    }
    RELEASE(profile->kernels);
    map_release(&profile->kernel_numbers);
    free(profile->command);
    *profile = (struct profile){0};
}
