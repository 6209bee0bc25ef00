#ifndef RACETAPE_BASE_MEMORY_LIMIT_H
#define RACETAPE_BASE_MEMORY_LIMIT_H

#include <stdint.h>

/* The machine's memory, or the lowest limit of the process's control groups if that is less. */
uint64_t memory_limit(void);

/* Likewise, from files like /proc/self/cgroup and /sys/fs/cgroup. UINT64_MAX if they set none. */
uint64_t cgroup_memory_limit(const char *memberships, const char *root);

#endif
