/* Remembers the last value that each site stored to each word, to find clashes: stores that may
 * race and have different values. The only order that it considers is that of a thread, and of
 * barriers for a whole block. So it finds too many clashes, and never too few. */
#ifndef RACETAPE_PROBES_COMPARISON_H
#define RACETAPE_PROBES_COMPARISON_H

#include "support/map.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SEVERAL_THREADS = UINT16_MAX,
};

struct store {
    uint64_t word;  /* Any number but 0 that tells words apart. */
    uint32_t frame; /* Of its site; not 0. */
    uint32_t value;
    uint32_t owner; /* Nothing orders the stores of different ones. */
    uint32_t phase; /* The barriers that its thread has passed. */
    uint16_t thread;
    uint8_t bytes; /* A mask. */
};

/* Empty when zeroed. */
struct stores {
    struct store_entry *entries;
    size_t count, capacity;
    bool is_full; /* Then some were not compared. */
};

typedef void report_clash(void *context, const struct store *store, uint32_t other_frame,
                          uint32_t other_value);

/* Those of one owner must come in the order of their phases. */
void stores_add(struct stores *stores, const struct store *store, report_clash *report,
                void *context);

/* For the caller's own counts, by numbers that are no store's word. */
void stores_count_up(struct stores *stores, uint64_t counter);
uint32_t stores_count_of(const struct stores *stores, uint64_t counter);

void stores_release(struct stores *stores);

/* Compares the values that a launch stores at chosen sites, with each other and with those of other
 * launches, and writes a record for each pair of sites that clash. */

/* Ready when zeroed and given the first two. */
struct comparison {
    uint64_t launch, kernel;
    struct stores stores;
    struct map clashes[2]; /* Sets of pairs of sites: within the launch, and with others. */
    bool has_divergent_barriers, has_failed;
};

/* A packet of PROBE_COMPARE or PROBE_BARRIER. */
void comparison_take(struct comparison *comparison, const uint64_t *packet, size_t words);

/* Once it has had all packets. */
void comparison_write(const struct comparison *comparison);

void comparison_release(struct comparison *comparison);

#endif
