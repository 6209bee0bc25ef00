/* A part is one process's own profile, in the directory that racetape profile joins at the end.
 * It grows with the code, and not with time. Any thread may call these functions, and none of
 * them calls CUDA. */
#ifndef RACETAPE_COLLECTOR_PART_H
#define RACETAPE_COLLECTOR_PART_H

#include "recorder/config/budget/profile.h"

/* These two return false after a message. */
bool part_open(const char *directory);
bool part_save(void);

/* Tells the launcher that this process could not be profiled. */
void part_fail(void);

void part_add_launch(const char *kernel, const uint64_t sizes[SHAPE_SIZES], uint64_t start_ns,
                     uint64_t end_ns);
bool part_has_launches(void);
void part_add_samples(const char *function, const struct pc_samples *samples);
void part_add_lost_samples(uint64_t count);
void part_set_sampling(uint64_t interval_cycles);
void part_add_kernel_with_ptx(const char *kernel);

/* Unless some process has done so. */
void part_save_cubin(uint64_t checksum, const void *image, size_t size);

#endif
