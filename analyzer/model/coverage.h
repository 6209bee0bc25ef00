/* What a recording has left out on purpose, and what did not end. */
#ifndef RACETAPE_MODEL_COVERAGE_H
#define RACETAPE_MODEL_COVERAGE_H

#include "analyzer/base/memory.h"
#include "racetape/records.h"

enum {
    OMISSION_COUNT = RT_OMITTED_BY_SIZE + 2, /* The last stands for all newer reasons. */
};

struct process_coverage {
    bool is_stopped;       /* At the size limit. */
    uint64_t last_dropped; /* The launches up to this id have made room for newer ones. */
    VECTOR(struct rt_stall) stalls;
    VECTOR(struct rt_waiter) waiters;
};

/* As the database and racetape info give an enum rt_omission, and an enum rt_stall_cause. */
const char *omission_name(unsigned omission);
const char *stall_cause_name(uint64_t cause);

#endif
