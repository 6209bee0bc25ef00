/* The vector clocks of one unit's threads, sync objects and flags, and what each operation does to
 * them. A thread's clock lacks its own entry, which would change with each event: its own accesses
 * are added when it releases. So the lanes of a warp mostly share one clock.
 *
 * An entry is raised only as far as its warp's last access, since no later time is ever asked
 * about. So synchronisation with no access in between soon changes no clock, and its joins are
 * free. */
#ifndef RACETAPE_CLOCKS_THREAD_CLOCKS_H
#define RACETAPE_CLOCKS_THREAD_CLOCKS_H

#include "analyzer/clocks/linear_trace.h"
#include "analyzer/clocks/vector_clocks.h"

/* The scope at which a release and an acquire synchronise. */
enum level {
    LEVEL_BLOCK,
    LEVEL_CLUSTER,
    LEVEL_DEVICE,
    LEVEL_COUNT,
};

/* A clock's layers hold order that counts only for some accesses. Those of RT_SPACE_SHARED and
 * RT_SPACE_GLOBAL are the proxy clocks. */
enum layer {
    LAYER_INITS = RT_SPACE_GLOBAL + 1, /* For an mbarrier's init, through a restricted fence. */
    LAYER_SHARED,                      /* Likewise for shared memory. */
    LAYER_NARROW, /* Through too narrow a scope: for all but a read of what a thread wrote. */
    LAYER_ISSUED, /* The access has been issued, and no more is known. */
};

/* Those that tell that a thread has come to some point. */
#define PROGRESS_LAYERS (1U << LAYER_NARROW | 1U << LAYER_ISSUED)

/* Each block of the linear trace has a slot of entries, and the flags' entries follow the last. */
enum {
    ENTRIES_PER_KIND = RT_BLOCK_WARPS * RT_WARP_LANES,
    ENTRIES_PER_SLOT = LOGICAL_THREAD_KINDS * ENTRIES_PER_KIND,
};

/* Of each lane, at one level. */
struct fence_clocks {
    vclock
        released[RT_WARP_LANES]; /* Its clock at its last fence, for a relaxed write to release. */
    vclock observed[RT_WARP_LANES]; /* What its relaxed reads saw, for its next fence to acquire. */
    uint32_t released_at[RT_WARP_LANES];
};

struct warp_clocks {
    vclock lanes[RT_WARP_LANES];
    uint32_t horizons[LOGICAL_THREAD_KINDS]; /* 1 + the last time that may be asked about. */
    uint32_t classes; /* Modulo 32, those of which it may have shadow entries. */
    uint32_t
        fenced_lanes[LEVEL_COUNT]; /* The others have zeroes. Without any, none is initialised. */
    struct fence_clocks fences[LEVEL_COUNT];
};

/* A flag is an address with strong accesses, at one level. It never forgets what was released to
 * it: the trace does not show which write a read saw, only which it cannot have seen. */
struct flag {
    vclock released;
    uint32_t number; /* From 1, if it has an entry in the clocks, which counts its writes. */
    uint32_t writes;
};

struct flag_table {
    VECTOR(struct flag) list;
    struct map index;
};

/* What all units share. */
struct launch_clocks {
    struct clock_pool *pool;
    struct flag_table flags; /* At LEVEL_DEVICE. */
    uint64_t first_flag_entry;
    uint32_t numbered_flags;
    unsigned layers;                        /* That may hold anything, as a set. */
    bool always_acquires, counters_acquire; /* As in struct clock_check. */
    bool is_machine_code;
    bool has_deferred_acquires; /* As in struct clock_result. */
};

struct thread_clocks {
    struct launch_clocks *launch;
    struct clock_pool *pool;
    uint32_t first_slot, blocks, warps_per_block;
    struct lane_set accessors; /* As in struct unit_trace. */
    struct warp_clocks *warps;
    VECTOR(struct release_clock) objects;
    struct flag_table flags[LEVEL_DEVICE]; /* At the lower levels. */
};

struct thread_clocks thread_clocks_create(struct launch_clocks *launch,
                                          const struct launch_facts *facts, uint32_t unit);
void thread_clocks_release(struct thread_clocks *threads);

static inline struct warp_clocks *clocks_of(const struct thread_clocks *threads,
                                            struct warp_id id) {
    assert(id.rank < threads->blocks && id.warp < threads->warps_per_block);
    return &threads->warps[id.rank * threads->warps_per_block + id.warp];
}

/* The first warp stands for all mbarriers. */
static inline uint32_t *horizon_of(const struct thread_clocks *threads, struct warp_id id,
                                   enum logical_thread by) {
    return &(by == BY_MBARRIER ? threads->warps : clocks_of(threads, id))->horizons[by];
}

/* Due before any release that is to cover that time. */
static inline void extend_horizon(const struct thread_clocks *threads, struct warp_id id,
                                  enum logical_thread by, uint32_t time) {
    uint32_t *horizon = horizon_of(threads, id, by);
    *horizon = time < *horizon ? *horizon : time + 1;
}

static inline uint32_t within_horizon(const struct thread_clocks *threads, struct warp_id id,
                                      enum logical_thread by, uint32_t time) {
    uint32_t horizon = *horizon_of(threads, id, by);
    return time < horizon ? time : horizon;
}

/* For a change to these lanes. */
struct fence_clocks *fences_of(struct warp_clocks *warp, unsigned level, uint32_t lanes);

/* The layers that an operation may fill, as a set. */
unsigned layers_of(const struct op *op);

/* Those of the part's entries that neither the clock covers, nor one of these layers. */
static inline uint32_t lacking_in_layers(const struct launch_clocks *launch, vclock clock,
                                         unsigned layers, struct clock_part part, uint32_t time) {
    uint32_t lacking = clock_lacks(launch->pool, clock, part, time);
    FOR_EACH_BIT (layer, lacking ? layers & launch->layers : 0)
        lacking &= clock_lacks(launch->pool, clock, in_layer(launch->pool, part, layer), time);
    return lacking;
}

/* The entries of one logical thread of each of the lanes. */
struct clock_part entries_of(const struct thread_clocks *threads, struct warp_id id,
                             enum logical_thread by, uint32_t lanes);
struct clock_part entry_of_mbarrier(const struct thread_clocks *threads, uint32_t mbarrier);

/* These join into `clock`: the lanes' clocks; those with all that the operation's lanes did before
 * it; and what the lanes' fences have released. */
void join_lanes(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                vclock *clock);
void release_to(const struct thread_clocks *threads, const struct op *op, vclock *clock);
void join_fenced(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                 unsigned level, vclock *clock);

/* The operation's lanes acquire a clock, or the accesses of some entries before a time. */
void acquire(const struct thread_clocks *threads, const struct op *op, vclock clock);
void acquire_entries(const struct thread_clocks *threads, const struct op *op,
                     struct clock_part part, uint32_t time);

/* They will acquire it at their next fence of that level. */
void observe(const struct thread_clocks *threads, const struct op *op, unsigned level,
             vclock clock);

/* In sync_ops.c. The first is for any operation but an access. */
void apply_sync(struct thread_clocks *threads, const struct op *op);
void sync_objects_release(struct thread_clocks *threads);

/* Its parts in flags.c. */
void apply_fence(const struct thread_clocks *threads, const struct op *op);
void apply_publish(struct thread_clocks *threads, const struct op *op);
void apply_observe(struct thread_clocks *threads, const struct op *op);

/* A read of a flag follows the writes to the flag itself whose scope holds it, even unfenced. */
struct flag_write {
    uint32_t flag; /* Its number, or 0 for an access that is none. */
    uint32_t sequence;
};

struct flag_write count_flag_write(struct thread_clocks *threads, struct warp_id id,
                                   uint64_t address, uint8_t scope);
bool has_seen_write(const struct launch_clocks *launch, vclock clock, unsigned layers,
                    struct flag_write write);
void flag_table_release(struct flag_table *table, struct clock_pool *pool);

#endif
