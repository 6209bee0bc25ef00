#include "recorder/profile/collector/part.h"

#include "recorder/code/images/whole_files.h"
#include "recorder/config/budget/profile.h"
#include "recorder/config/settings.h"
#include "support/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SHAPES = 1 << 16, /* Further ones count as one for each kernel, whose sizes are all 0. */
};

static struct {
    pthread_mutex_t lock; /* Guards all that follows the paths. */
    char directory[PATH_MAX], draft[PATH_MAX], path[PATH_MAX + sizeof PART_SUFFIX];
    struct profile profile;
    struct map kernels_with_ptx; /* A set of their keys. */
    uint64_t shapes, latest_end_ns;
} part = {PTHREAD_MUTEX_INITIALIZER};

/* Processes on several hosts may have one number, so the file system chooses the name. */
bool part_open(const char *directory) {
    snprintf(part.directory, sizeof part.directory, "%s", directory);
    snprintf(part.draft, sizeof part.draft, "%s/XXXXXX", directory);
    int file = mkostemp(part.draft, O_CLOEXEC);
    if (file < 0) {
        message("cannot profile: cannot write in %s: %s", directory, strerror(errno));
        return false;
    }
    close(file);
    snprintf(part.path, sizeof part.path, "%s" PART_SUFFIX, part.draft);
    part.profile.processes = 1;
    return part_save();
}

void part_fail(void) {
    char path[PATH_MAX + sizeof FAILURE_MARKER];
    snprintf(path, sizeof path, "%s/" FAILURE_MARKER, part.directory);
    mknod(path, S_IFREG | 0666, 0);
}

bool part_save(void) {
    pthread_mutex_lock(&part.lock);
    FOR_EACH (kernel, part.profile.kernels)
        kernel->has_ptx = map_get(&part.kernels_with_ptx, key_of_kernel(kernel->name));
    bool is_saved = profile_save(&part.profile, part.draft, part.path);
    if (!is_saved) {
        message("cannot write %s: %s", part.path, strerror(errno));
        part_fail();
    }
    pthread_mutex_unlock(&part.lock);
    return is_saved;
}

static struct shape *bounded_shape(struct profiled_kernel *kernel,
                                   const uint64_t sizes[SHAPE_SIZES]) {
    static const uint64_t others[SHAPE_SIZES];
    struct shape *shape = find_shape(kernel, sizes);
    return shape ? shape : shape_of(kernel, part.shapes++ < MOST_SHAPES ? sizes : others);
}

/* The steady time leaves out the first advance and the longest, since those include loading,
 * compiling and tuning. */
static void add_advance(struct shape *shape, uint64_t advance_ns) {
    uint64_t longest_ns = shape->longest_advance_ns;
    if (shape->launches && advance_ns > longest_ns)
        shape->longest_advance_ns = advance_ns;
    if (shape->launches >= 2) {
        shape->steady_launches++;
        shape->steady_advance_ns += advance_ns < longest_ns ? advance_ns : longest_ns;
    }
}

void part_add_launch(const char *kernel, const uint64_t sizes[SHAPE_SIZES], uint64_t start_ns,
                     uint64_t end_ns) {
    pthread_mutex_lock(&part.lock);
    uint64_t before_ns = part.latest_end_ns ? part.latest_end_ns : start_ns;
    part.latest_end_ns = end_ns > before_ns ? end_ns : before_ns;
    struct profiled_kernel *profiled = kernel_named(&part.profile, kernel);
    struct shape *shape = profiled ? bounded_shape(profiled, sizes) : NULL;
    if (shape) {
        add_advance(shape, part.latest_end_ns - before_ns);
        shape->launches++;
        shape->nanoseconds += end_ns - start_ns;
    }
    pthread_mutex_unlock(&part.lock);
}

bool part_has_launches(void) {
    pthread_mutex_lock(&part.lock);
    bool has_launches = part.shapes > 0;
    pthread_mutex_unlock(&part.lock);
    return has_launches;
}

void part_add_samples(const char *function, const struct pc_samples *samples) {
    pthread_mutex_lock(&part.lock);
    struct profiled_kernel *kernel = kernel_named(&part.profile, function);
    if (kernel)
        add_samples(kernel, samples);
    pthread_mutex_unlock(&part.lock);
}

void part_add_lost_samples(uint64_t count) {
    pthread_mutex_lock(&part.lock);
    part.profile.lost_samples += count;
    pthread_mutex_unlock(&part.lock);
}

void part_set_sampling(uint64_t interval_cycles) {
    pthread_mutex_lock(&part.lock);
    part.profile.sampled_processes = 1;
    part.profile.interval_cycles = interval_cycles;
    pthread_mutex_unlock(&part.lock);
}

void part_add_kernel_with_ptx(const char *kernel) {
    pthread_mutex_lock(&part.lock);
    map_try_put(&part.kernels_with_ptx, key_of_kernel(kernel), 1);
    pthread_mutex_unlock(&part.lock);
}

void part_save_cubin(uint64_t checksum, const void *image, size_t size) {
    char path[PATH_MAX + sizeof CUBIN_PATH + 16];
    snprintf(path, sizeof path, CUBIN_PATH, part.directory, checksum);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    if (!write_whole(file, image, size))
        unlink(path);
    close(file);
}
