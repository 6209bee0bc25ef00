/* Shadow memory: for each byte, the accesses that a later one may race with. An access replaces
 * those of its class that happen before it, since whatever races with them races with it too. So a
 * million blocks that take one lock leave one entry. */
#ifndef RACETAPE_CLOCKS_SHADOW_H
#define RACETAPE_CLOCKS_SHADOW_H

#include "analyzer/clocks/thread_clocks.h"

enum {
    GRANULE_BYTES = 16,
};

/* An access by some lanes of a warp to the same bytes. */
struct shadow_entry {
    uint64_t clock_index; /* With `branches` and `time`, what a clock must cover to follow it. */
    uint32_t branches;
    uint32_t lanes, instruction_lanes;
    uint32_t usage, time, slot;
    struct flag_write flag_write;
    uint32_t next; /* 1 + an index, or 0. */
    uint8_t warp, by;
    uint8_t layout; /* If not 0, it is wide (wide_entries.h), and this tells each lane's bytes. */
    bool is_joint : 1;      /* Any one branch will do. */
    bool is_repetition : 1; /* Of a run, so it may have come after what follows it at its time. */
};

/* Empty when zeroed. The lists are linked through two vectors, as a vector for each would cost an
 * allocation for every few bytes. */
struct shadow {
    VECTOR(struct shadow_line) lines;
    struct map line_index;
    VECTOR(struct shadow_cell) cells;
    VECTOR(struct shadow_entry) entries;
    uint32_t first_free;
};

struct conflict {
    const struct shadow_entry *earlier, *later;
    unsigned lanes[2];
    struct range bytes;
    bool is_pending; /* The earlier is asynchronous, and its thread has not waited for it. */
    /* If one of these is set, the two are ordered. */
    bool lacks_proxy_fence, is_non_coherent;
};

struct current_access {
    const struct site_table *table;
    const struct thread_clocks *threads;
    struct warp_clocks *warp;
    vclock clock;
    struct shadow_entry entry;
    bool is_shared, checks_proxy_fences, checks_coherence;
    /* shadow_access sets it if only the other lanes can race with an entry, which is the first's.
     */
    bool meets_first_lane;
    vclock proxy_clock; /* What of `clock`, and of its own past, the async proxy sees. */
    void *context;
    enum severity (*report)(void *context, const struct conflict *conflict);
};

static inline bool are_of_one_warp(const struct shadow_entry *a, const struct shadow_entry *b) {
    return a->slot == b->slot && a->warp == b->warp;
}

/* Whether two usages of the bytes at that address can race, in a unit of so many blocks. */
bool may_conflict(const struct site_table *table, uint32_t a, uint32_t b, uint64_t address,
                  uint32_t blocks);

/* Both are about all lanes of the entry. The second is false if the access, even if it comes later,
 * may not get what the entry wrote: for lack of a proxy fence, or as a non-coherent load. */
bool happens_before(const struct shadow_entry *entry, const struct current_access *current);
bool sees(const struct current_access *current, const struct shadow_entry *entry);

static inline bool checks_exits(const struct launch_facts *facts) {
    return facts->summary->sync == SYNC_CLOCKS && facts->table->has_own_sites;
}

/* Another block's access, or the read of a bulk copy's source. */
static inline bool may_outlast_exit(bool is_remote, enum logical_thread by, uint32_t usage) {
    return is_remote || by == BY_BULK_READS ||
           (by == BY_MBARRIER && usage_mode(usage) == MODE_READ);
}

/* The entry's lanes that the exit does not follow, for which `current` stands. */
uint32_t lanes_outlasting(const struct current_access *current, const struct shadow_entry *entry);

/* Reports the access's conflicts in the range, and then enters it there. */
void shadow_access(struct shadow *shadow, struct current_access *current, struct range range);
bool shadow_has_write(const struct shadow *shadow, struct range range);

/* Reports the accesses that may still need the shared memory of the block with that rank, when it
 * has come to `current`, which stands for its exit. */
void shadow_exit(const struct shadow *shadow, const struct current_access *current, unsigned rank);
void shadow_release(struct shadow *shadow);

#endif
