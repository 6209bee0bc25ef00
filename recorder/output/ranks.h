/* What torchrun, mpirun or srun tell a process about its place in a parallel job. */
#ifndef RACETAPE_OUTPUT_RANKS_H
#define RACETAPE_OUTPUT_RANKS_H

#include <stdbool.h>
#include <stdint.h>

struct membership {
    uint64_t job;   /* A hash that all its ranks agree on. */
    bool is_unique; /* Otherwise an earlier job may have had the same. */
    uint64_t agent; /* A hash that only its ranks on this host agree on, or 0. */
    uint64_t rank, attempt;
};

/* This host has `here` of the job's `total` ranks or hosts. */
struct spread {
    uint64_t job, host, here, total;
};

/* 1 + the rank that the innermost of them gave this process, or 0. */
uint64_t rank_in_job(void);

/* False unless the process is one of several ranks. */
bool find_membership(struct membership *membership);

/* False unless it is in a job that mpirun or srun has spread over several hosts. */
bool find_spread(struct spread *spread);

/* This machine's name. */
const char *host_name(void);

#endif
