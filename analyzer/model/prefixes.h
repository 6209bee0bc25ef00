/* The prefix of a part that still grows is the calls that are worth analyzing already. It ends
 * before the first launch that seems to be under way, since the host runs ahead of the GPU. It also
 * ends before the first call whose stack has yet to be written: a stack tells whose code a kernel
 * is, and the keys of the cache take that for granted. */
#ifndef RACETAPE_MODEL_PREFIXES_H
#define RACETAPE_MODEL_PREFIXES_H

#include "analyzer/base/digest.h"
#include "racetape/reader.h"

struct prefix {
    uint64_t open_launch; /* From this id on, launches may still send packets. */
    /* So may those from the first of the last packets on. 0 once the part has long been quiet. */
    uint64_t first_sending;
    struct map stacks; /* The ids of those that are written. */
    size_t seen_chunks;
    uint64_t seen_checksum;             /* Of the last of those. */
    double packets_at;                  /* When new ones were last seen. */
    uint64_t first_launch, last_launch; /* Of those packets. */
    double last_launch_at;              /* When the first of the last were seen. */
};

/* Of the parts of a trace. Ready when zeroed. */
struct prefixes {
    VECTOR(struct prefix) list;
    struct map index; /* By the part's name. */
};

/* Reads only the chunks that are new. The result changes whenever an open launch does, or a part
 * falls quiet. */
struct digest update_prefixes(struct prefixes *prefixes, const struct rt_trace *trace, double now);
void prefixes_release(struct prefixes *prefixes);

/* NULL if all of the part counts, as it does when `prefixes` is NULL. */
const struct prefix *prefix_of(const struct prefixes *prefixes, const struct rt_part *part);

/* Whether this record, and each call after it, lies beyond the prefix. */
bool ends_prefix(const struct prefix *prefix, struct rt_record *record);

#endif
