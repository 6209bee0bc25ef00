/* A profile: the timings and PC samples of a native run, by kernel. It is empty when zeroed.
 *
 * Kernels, and each kernel's shapes, sampled instructions and source lines, are vectors in the
 * order of their arrival. Beside each is a map from an item's key to 1 + its index. Adding an item
 * may move the others of its vector. */
#ifndef RACETAPE_BUDGET_PROFILE_H
#define RACETAPE_BUDGET_PROFILE_H

#include "support/map.h"
#include "support/vector.h"

enum {
    SHAPE_SIZES = 6, /* Of the grid, then of the block. */
};

/* The launches of one kernel with the same grid and block.
 * A launch's advance is how much later it ended than all that its process had launched before, so
 * it includes the host's time, and leaves out what overlapped. */
struct shape {
    uint64_t sizes[SHAPE_SIZES];
    uint64_t launches, nanoseconds;
    uint64_t steady_launches, steady_advance_ns; /* Without the first and the longest. */
    uint64_t longest_advance_ns;                 /* Is not saved. */
};

/* The samples of one instruction. */
struct pc_samples {
    uint64_t cubin, offset;
    uint64_t samples;
    uint64_t for_memory, for_barriers; /* It stalled, waiting for an earlier instruction. */
};

struct source_line {
    uint64_t number, samples, at_memory, at_barriers;
    char *file; /* Empty without line info. */
};

/* Or a sampled function that is no kernel, and has no launches. */
struct profiled_kernel {
    uint64_t has_ptx;
    uint64_t samples;
    VECTOR(struct shape) shapes;
    VECTOR(struct pc_samples) pcs;
    VECTOR(struct source_line) lines;
    struct map shape_numbers, pc_numbers, line_numbers;
    char *name;
};

struct profile {
    uint64_t processes, sampled_processes;
    uint64_t interval_cycles, lost_samples;
    uint64_t run_ns;
    char *command;
    VECTOR(struct profiled_kernel) kernels;
    struct map kernel_numbers;
};

uint64_t key_of_kernel(const char *name);
uint64_t key_of_shape(const uint64_t sizes[SHAPE_SIZES]);
uint64_t key_of_line(const char *file, uint64_t number);

/* These return NULL if there is none. */
struct profiled_kernel *find_profiled_kernel(const struct profile *profile, const char *name);
struct shape *find_shape(const struct profiled_kernel *kernel, const uint64_t sizes[SHAPE_SIZES]);

/* These add what is new, and return NULL if memory runs out. */
struct profiled_kernel *kernel_named(struct profile *profile, const char *name);
struct shape *shape_of(struct profiled_kernel *kernel, const uint64_t sizes[SHAPE_SIZES]);
struct source_line *line_at(struct profiled_kernel *kernel, const char *file, uint64_t number);

/* To those that the kernel has at their cubin and offset. False if memory runs out. */
bool add_samples(struct profiled_kernel *kernel, const struct pc_samples *samples);

/* Its launches and their time. */
struct shape all_shapes(const struct profiled_kernel *kernel);

/* In seconds, of a typical one. Where no advance is known, its duration stands for that. */
double duration_of_launch(const struct shape *shape);
double advance_of_launch(const struct shape *shape);

void profile_release(struct profile *profile);

/* profile_file.c reads and writes a profile's file, which racetape-profile(1) specifies. Each line
 * is a row: a tag, numbers, and perhaps a text. */

/* Adds the file's counts to those of `profile`. False after a message. */
bool profile_load(struct profile *profile, const char *path);

/* Whether it starts as a profile of any version does. */
bool is_profile_file(const char *path);

/* Writes `draft` and renames it, so that `path` is always whole. On failure, errno tells why. */
bool profile_save(const struct profile *profile, const char *draft, const char *path);

#endif
