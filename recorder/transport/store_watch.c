#include "recorder/transport/store_watch.h"

#include "format/decode/entries.h"

static _Atomic(struct store_watch *) newest;

struct store_watch *store_watch_create(void) {
    struct store_watch *watch = calloc(1, sizeof *watch);
    while (watch && !atomic_compare_exchange_weak(&newest, &watch->older, watch))
        continue;
    return watch;
}

/* Only the length of each token is read, since decoding needs the warp's earlier packets. */
static bool tokens_have_equal_values(const uint64_t *words, const uint64_t *end) {
    while (words < end) {
        uint64_t type = rt_unpack(*words, RT_TOKEN_TYPE);
        if (type == RT_TOKEN_RUN || type == RT_TOKEN_EVENT) {
            words += type == RT_TOKEN_RUN ? 1 : 2 + rt_unpack(*words, RT_EVENT_OPERANDS);
            continue;
        }
        if (words + 3 > end || (rt_unpack(*words, RT_SHAPE_FLAGS) & RT_ACCESS_SAME_VALUE))
            return true;
        int lanes = __builtin_popcountll(rt_unpack(words[1], RT_TOKEN_LANES));
        words += 3 + (type == RT_TOKEN_SCATTERED ? (lanes + 1) / 2 : 0);
    }
    return false;
}

static bool logs_have_equal_values(const struct code_table *stores, const uint64_t *words,
                                   const uint64_t *end) {
    struct log_entry entry;
    for (const uint64_t *next = NULL; stores->step_count && words < end; words = next) {
        if (!(next = entry_end(words, end)))
            return true;
        if (entry_load_path(&entry, stores, words, next))
            FOR_EACH (step, entry.stretch->steps)
                if (entry_lanes_with_bit(&entry, step->same_value_bit) &
                    rt_unpack(*words, RT_ENTRY_LANES))
                    return true;
    }
    return false;
}

void watch_stores(struct store_watch *watch, const uint64_t *packet) {
    const uint64_t *end = packet + rt_unpack(packet[0], RT_PACKET_WORDS);
    uint64_t kind = rt_unpack(packet[0], RT_PACKET_KIND);
    if (watch->has_equal_values || kind == RT_PACKET_REST)
        return;
    if (kind == RT_PACKET_TOKENS
            ? tokens_have_equal_values(packet + RT_PACKET_HEADER_WORDS, end)
            : logs_have_equal_values(&watch->stores, packet + RT_LOG_HEADER_WORDS, end))
        watch->has_equal_values = true;
}
