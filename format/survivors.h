/* Follows the records of work that is being dropped, and keeps those that later work depends on:
 * live memory, streams, graphs, and waits that may still be pending. */
#ifndef RACETAPE_FORMAT_SURVIVORS_H
#define RACETAPE_FORMAT_SURVIVORS_H

#include "racetape/records.h"

#include <sys/queue.h>

/* Records with their encoding, one after another. */
struct encoded {
    uint8_t *bytes;
    size_t size, capacity;
};

struct survivor {
    uint64_t key[2]; /* A kind of record, and what names one of that kind. */
    uint64_t context;
    struct encoded records;
    TAILQ_ENTRY(survivor) link;
};

struct survivors {
    TAILQ_HEAD(, survivor) in_order;
    void *by_key;
    size_t waits;
};

/* These two are false when memory runs out. */
bool rt_encoded_add(struct encoded *encoded, const struct rt_record *record);
bool rt_survivors_follow(struct survivors *survivors, const struct rt_record *record);

void rt_survivors_init(struct survivors *survivors);
void rt_survivors_release(struct survivors *survivors);

#endif
