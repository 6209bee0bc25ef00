/* A made-up process of any length, each of whose records and packets can be told from its launch.
 * The host runs ahead of the GPU. */
#ifndef RACETAPE_TESTS_LONG_RUN_H
#define RACETAPE_TESTS_LONG_RUN_H

#include "racetape/reader.h"
#include "racetape/writer.h"

struct long_run {
    const char *trace;
    char part[16];
    struct rt_size_limit limit;
    uint64_t launches;
    bool omits_launches;
    enum rt_status status; /* Of the first call that failed, or of closing. */
};

struct kept_run {
    uint64_t last_dropped, last_whole;
    uint64_t launch_records;
    bool has_stopped, has_process;
    bool is_readable; /* Otherwise the rest is of the chunks before one that is not. */
};

/* Takes a struct long_run, as a thread may. */
void *write_long_run(void *argument);

/* Asserts that what can be read stands on its own. */
struct kept_run read_long_run(const struct rt_trace *trace, const struct rt_part *part);

#endif
