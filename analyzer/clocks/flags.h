/* Release and acquire. A flag is an address with strong accesses. It gathers what its writers have
 * released, apart for each block, each cluster and the device, and never forgets any: the trace
 * does not show which write a read saw, only which it cannot have seen. */
#ifndef RACETAPE_CLOCKS_FLAGS_H
#define RACETAPE_CLOCKS_FLAGS_H

#include "analyzer/clocks/cast.h"

struct flag {
    tree_clock released;
    uint32_t number; /* From 1, if its writes are numbered. */
    uint32_t writes;
    bool is_published, is_observed;
};

/* Empty when zeroed. */
struct flag_table {
    VECTOR(struct flag) list;
    struct map index;
};

/* What all scenes share. */
struct launch_flags {
    struct flag_table table;
    uint64_t first_entry; /* From here on, a clock has one for each flag with a number. */
    uint32_t numbered;
    bool always_acquires; /* To tell which races a missing acquire explains. */
};

struct scene_flags {
    struct launch_flags *launch;
    struct flag_table cluster, blocks;
};

/* Having read a flag orders a thread after the writes to the flag itself whose scope holds it,
 * with or without fences. */
struct flag_write {
    uint32_t flag; /* Its number, or 0 for an access that is none. */
    uint32_t sequence;
};

void flags_play(struct scene_flags *flags, const struct cast *cast, const struct move *move);

struct flag_write flags_number_write(struct scene_flags *flags, struct place place,
                                     uint64_t address, uint8_t scope);
bool has_seen_write(const struct launch_flags *flags, const struct clock_pool *pool,
                    tree_clock known, struct flag_write write);

/* Whether a thread read a flag in global memory that no thread of the launch published. */
bool reads_foreign_flag(const struct launch_flags *flags);

void flag_table_release(struct flag_table *table, struct clock_pool *pool);

#endif
