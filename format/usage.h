/* How much room the parts of a trace take, and what could be dropped from them. */
#ifndef RACETAPE_FORMAT_USAGE_H
#define RACETAPE_FORMAT_USAGE_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct part_usage {
    const char *name;
    uint64_t bytes, base_bytes;
    bool is_closed;
    time_t written_at;

    /* Its oldest segments, about an eighth of it: each drop has to copy the tables. */
    bool can_drop;
    uint32_t drop_through;
    struct timespec oldest;
};

struct usage {
    struct dirent **entries;
    struct part_usage *parts; /* One for each entry. */
    int count;
};

/* False with errno. rt_usage_release is due even then. */
bool rt_usage_measure(const char *trace, struct usage *usage);
void rt_usage_release(struct usage *usage);

#endif
