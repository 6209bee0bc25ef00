#include "recorder/transport/probes/comparison.h"

#include "recorder/abi/probes.h"
#include "recorder/output/output.h"
#include "recorder/transport/probes/probing.h"

#include <pthread.h>
#include <stdatomic.h>

/* The words of shared memory and the counts of barriers lie above all global addresses. */
#define WORD_KIND 62, 2
#define WORD_BLOCK 24, 32
enum word_kind {
    SHARED_WORD = 1,
    BARRIERS_OF_WARP, /* Those that all its lanes reached together. */
    BARRIERS_OF_THREAD,
};

static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stores of_all_launches; /* Guarded by all_lock. Each launch is one owner. */

struct clash_context {
    struct comparison *comparison;
    uint64_t address;
    bool spans_launches;
};

static uint64_t word_in_block(enum word_kind kind, uint64_t block, uint64_t offset) {
    return rt_pack(kind, WORD_KIND) | rt_pack(block, WORD_BLOCK) | offset;
}

static void write_clash(void *context, const struct store *store, uint32_t frame, uint32_t value) {
    const struct clash_context *where = context;
    struct comparison *comparison = where->comparison;
    struct map *known = &comparison->clashes[where->spans_launches];
    bool is_shared = rt_unpack(where->address, RT_CELL_SHARED);
    size_t count = known->count;
    comparison->has_failed |=
        !map_try_put(known, ((uint64_t)store->frame << 32 | frame) << 1 | is_shared, 1);
    struct rt_clash clash = {comparison->launch,
                             where->spans_launches,
                             is_shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
                             rt_unpack(where->address, RT_SHAPE_ADDRESS),
                             {frame, store->frame},
                             {value, store->value}};
    if (known->count > count)
        output_record(&(struct rt_record){RT_RECORD_CLASH, .clash = clash});
}

static void count_barrier(struct comparison *comparison, uint64_t block, uint64_t warp,
                          uint32_t lanes) {
    if (lanes == UINT32_MAX) {
        stores_count_up(&comparison->stores, word_in_block(BARRIERS_OF_WARP, block, warp));
        return;
    }
    comparison->has_divergent_barriers = true;
    for (uint32_t lane = 0; lane < RT_WARP_LANES; lane++)
        if (lanes >> lane & 1)
            stores_count_up(&comparison->stores,
                            word_in_block(BARRIERS_OF_THREAD, block, warp * RT_WARP_LANES + lane));
}

static void compare_with_all(struct clash_context where, struct store store) {
    where.spans_launches = true;
    store.owner = (uint32_t)where.comparison->launch;
    store.phase = store.thread = 0;
    pthread_mutex_lock(&all_lock);
    stores_add(&of_all_launches, &store, write_clash, &where);
    pthread_mutex_unlock(&all_lock);
}

/* `store` has what a warp's items share, and its first thread. */
static void compare_item(struct comparison *comparison, struct store store,
                         const uint64_t item[2]) {
    struct clash_context where = {comparison, rt_unpack(item[0], ITEM_ADDRESS)};
    bool is_shared = rt_unpack(where.address, RT_CELL_SHARED);
    uint16_t thread = (uint16_t)(store.thread + rt_unpack(item[1], ITEM_LANE));
    store.word = is_shared ? word_in_block(SHARED_WORD, store.owner,
                                           rt_unpack(where.address, RT_SHARED_OFFSET))
                           : where.address;
    store.value = (uint32_t)rt_unpack(item[1], ITEM_VALUE);
    store.bytes = (uint8_t)rt_unpack(item[1], ITEM_BYTES);
    store.thread = rt_unpack(item[1], ITEM_HAS_PEERS) ? SEVERAL_THREADS : thread;
    if (comparison->has_divergent_barriers)
        store.phase += stores_count_of(&comparison->stores,
                                       word_in_block(BARRIERS_OF_THREAD, store.owner, thread));
    stores_add(&comparison->stores, &store, write_clash, &where);
    if (!is_shared)
        compare_with_all(where, store);
}

void comparison_take(struct comparison *comparison, const uint64_t *packet, size_t words) {
    uint64_t block = rt_unpack(packet[1], RT_PACKET_BLOCK);
    uint64_t warp = rt_unpack(packet[1], RT_PACKET_WARP);
    if (rt_unpack(packet[2], PROBE_KIND) == PROBE_BARRIER) {
        count_barrier(comparison, block, warp, (uint32_t)rt_unpack(packet[3], PROBE_LANES));
        return;
    }
    struct store store = {
        .frame =
            frame_of_compared_site(comparison->kernel, (uint32_t)rt_unpack(packet[2], PROBE_SITE)),
        .owner = (uint32_t)block,
        .phase = stores_count_of(&comparison->stores, word_in_block(BARRIERS_OF_WARP, block, warp)),
        .thread = (uint16_t)(warp * RT_WARP_LANES),
    };
    for (size_t at = PROBE_HEADER_WORDS; store.frame && at + 1 < words; at += 2)
        compare_item(comparison, store, packet + at);
}

void comparison_write(const struct comparison *comparison) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    pthread_mutex_lock(&all_lock);
    struct rt_compared compared = {comparison->launch,
                                   comparison->clashes[0].count + comparison->clashes[1].count,
                                   !of_all_launches.is_full};
    pthread_mutex_unlock(&all_lock);
    if (!comparison->stores.is_full && !comparison->has_failed)
        output_record(&(struct rt_record){RT_RECORD_COMPARED, .compared = compared});
    else if (!atomic_flag_test_and_set(&has_warned))
        message("a launch stores to more places than --values-at can compare, so its races keep "
                "their severity; try a smaller input or --sample-blocks");
}

void comparison_release(struct comparison *comparison) {
    stores_release(&comparison->stores);
    map_release(&comparison->clashes[0]);
    map_release(&comparison->clashes[1]);
}
