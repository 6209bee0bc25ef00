#include "recorder/transport/probes/store_history.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 1 << 8,
    LARGEST_CAPACITY = 1 << 24,
};

/* Those of one word lie in one run of the table. */
struct memo {
    uint64_t word;
    uint32_t frame, value;
    uint32_t former_value; /* Another one, if it has varied. */
    uint32_t owner, phase;
    uint16_t thread;
    uint8_t bytes;
    bool has_several_owners : 1, has_varied : 1, has_varied_in_phase : 1;
};

static struct memo *home_of(const struct stores *stores, uint64_t word) {
    return &stores->memos[(word * UINT64_C(0x9e3779b97f4a7c15) >> 32) % stores->capacity];
}

static struct memo *next_memo(const struct stores *stores, struct memo *memo) {
    return memo + 1 < stores->memos + stores->capacity ? memo + 1 : stores->memos;
}

/* Or the vacancy for it. */
static struct memo *find_memo(const struct stores *stores, uint64_t word, uint32_t frame) {
    struct memo *memo = home_of(stores, word);
    while (memo->word && (memo->word != word || memo->frame != frame))
        memo = next_memo(stores, memo);
    return memo;
}

static bool make_room(struct stores *stores) {
    if (stores->is_full || stores->count < stores->capacity / 4 * 3)
        return !stores->is_full;
    struct stores old = *stores;
    stores->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    stores->memos =
        old.capacity < LARGEST_CAPACITY ? calloc(stores->capacity, sizeof *stores->memos) : NULL;
    if (!stores->memos)
        *stores = (struct stores){.is_full = true};
    for (size_t i = 0; stores->memos && i < old.capacity; i++)
        if (old.memos[i].word)
            *find_memo(stores, old.memos[i].word, old.memos[i].frame) = old.memos[i];
    free(old.memos);
    return !stores->is_full;
}

static uint32_t bits_of_bytes(unsigned bytes) {
    return (bytes * 0x00204081U & 0x01010101U) * 0xff;
}

static bool differs(const struct memo *memo, const struct store *store) {
    return (memo->value ^ store->value) & bits_of_bytes(memo->bytes & store->bytes);
}

static bool may_clash(const struct memo *memo, const struct store *store) {
    if (!(memo->bytes & store->bytes))
        return false;
    if (memo->has_several_owners || memo->owner != store->owner)
        return differs(memo, store) || memo->has_varied;
    return memo->phase == store->phase &&
           (memo->thread != store->thread || store->thread == SEVERAL_THREADS) &&
           (differs(memo, store) || memo->has_varied_in_phase);
}

static void update(struct memo *memo, const struct store *store) {
    bool is_same_phase = memo->phase == store->phase;
    bool varies = differs(memo, store);
    memo->former_value = varies ? memo->value : memo->former_value;
    memo->has_varied |= varies;
    memo->has_varied_in_phase = is_same_phase && (varies || memo->has_varied_in_phase);
    memo->has_several_owners |= memo->owner != store->owner;
    memo->thread = is_same_phase && memo->thread != store->thread ? SEVERAL_THREADS : store->thread;
    memo->phase = store->phase;
    memo->value = (memo->value & ~bits_of_bytes(store->bytes)) | store->value;
    memo->bytes |= store->bytes;
}

void stores_add(struct stores *stores, const struct store *store, tell_clash *tell, void *context) {
    if (!make_room(stores))
        return;
    struct memo *own = NULL;
    struct memo *memo = home_of(stores, store->word);
    for (; memo->word; memo = next_memo(stores, memo)) {
        if (memo->word != store->word)
            continue;
        if (may_clash(memo, store))
            tell(context, store, memo->frame,
                 differs(memo, store) ? memo->value : memo->former_value);
        own = memo->frame == store->frame ? memo : own;
    }
    if (own) {
        update(own, store);
        return;
    }
    *memo = (struct memo){store->word,  store->frame, store->value,  0,
                          store->owner, store->phase, store->thread, store->bytes};
    stores->count++;
}

void stores_count_up(struct stores *stores, uint64_t counter) {
    if (!make_room(stores))
        return;
    struct memo *memo = find_memo(stores, counter, 0);
    stores->count += !memo->word;
    memo->word = counter;
    memo->value++;
}

uint32_t stores_count_of(const struct stores *stores, uint64_t counter) {
    return stores->memos ? find_memo(stores, counter, 0)->value : 0;
}

void stores_release(struct stores *stores) {
    free(stores->memos);
    *stores = (struct stores){0};
}
