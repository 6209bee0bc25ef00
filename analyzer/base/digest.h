/* A digest is a hash of 128 bits. That is wide enough to take equal digests for equal contents. */
#ifndef RACETAPE_BASE_DIGEST_H
#define RACETAPE_BASE_DIGEST_H

#include "analyzer/base/memory.h"
#include "analyzer/base/ranges.h"

#include <assert.h>
#include <stdbool.h>

struct digest {
    uint64_t low, high;
};

struct digest digest_of(const void *bytes, size_t size);

static inline struct digest digest_of_ranges(const struct ranges *ranges) {
    return digest_of(ranges->list.items, ranges->list.count * sizeof *ranges->list.items);
}

static inline bool digests_are_equal(struct digest a, struct digest b) {
    return a.low == b.low && a.high == b.high;
}

/* For parts that come one after another. */
static inline struct digest digest_chained(struct digest before, uint64_t word) {
    const uint64_t words[] = {before.low, before.high, word};
    return digest_of(words, sizeof words);
}

/* For parts that come in any order. */
static inline struct digest digest_sum(struct digest a, struct digest b) {
    return (struct digest){a.low + b.low, a.high + b.high};
}

enum {
    DIGESTER_WORDS = 512,
};

/* Takes a long sequence a few words at a time. Ready when zeroed, and after digester_end. */
struct digester {
    uint64_t words[DIGESTER_WORDS];
    size_t count;
};

/* Replaces the words by their digest. */
void digester_shrink(struct digester *digester);
struct digest digester_end(struct digester *digester);

/* Room for the next words, which the caller fills. */
static inline uint64_t *digester_extend(struct digester *digester, size_t count) {
    if (digester->count + count > DIGESTER_WORDS)
        digester_shrink(digester);
    assert(digester->count + count <= DIGESTER_WORDS);
    digester->count += count;
    return &digester->words[digester->count - count];
}

struct digest_entry {
    uint64_t high;
    size_t value;
};

/* From digests to numbers other than zero. A digest replaces any other with the same low half,
 * so this suits a cache. Empty when zeroed. */
struct digest_table {
    VECTOR(struct digest_entry) entries;
    struct map index;
};

/* Zero if the digest is absent. */
size_t digest_table_get(const struct digest_table *table, struct digest digest);
void digest_table_put(struct digest_table *table, struct digest digest, size_t value);
void digest_table_release(struct digest_table *table);

/* For a table of indexes: the first that came with this digest, which may be `index` itself. */
size_t first_with_digest(struct digest_table *firsts, struct digest digest, size_t index);

#endif
