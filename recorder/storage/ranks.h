/* What torchrun, mpirun or srun tell a process about its place in a parallel job. */
#ifndef RACETAPE_STORAGE_RANKS_H
#define RACETAPE_STORAGE_RANKS_H

#include <stdint.h>

/* 1 + the rank that the innermost of them gave this process, or 0. */
uint64_t rank_in_job(void);

/* This machine's name. */
const char *host_name(void);

#endif
