#include "recorder/transport/probes/comparison.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 1 << 8,
    LARGEST_CAPACITY = 1 << 24,
};

/* The table is not a struct map, since a store must find the entries of all sites for its word.
 * With linear probing by the word alone, they lie in one run, and mostly in one cache line. */
struct store_entry {
    uint64_t word;
    uint32_t frame, value;
    uint32_t former_value; /* Another one, if it has varied. */
    uint32_t owner, phase;
    uint16_t thread;
    uint8_t bytes;
    bool has_several_owners : 1, has_varied : 1, has_varied_in_phase : 1;
};

static struct store_entry *home_of(const struct stores *stores, uint64_t word) {
    return &stores->entries[(word * UINT64_C(0x9e3779b97f4a7c15) >> 32) % stores->capacity];
}

static struct store_entry *next_entry(const struct stores *stores, struct store_entry *entry) {
    return entry + 1 < stores->entries + stores->capacity ? entry + 1 : stores->entries;
}

/* Or the free one where it belongs. */
static struct store_entry *find_entry(const struct stores *stores, uint64_t word, uint32_t frame) {
    struct store_entry *entry = home_of(stores, word);
    while (entry->word && (entry->word != word || entry->frame != frame))
        entry = next_entry(stores, entry);
    return entry;
}

static bool make_room(struct stores *stores) {
    if (stores->is_full || stores->count < stores->capacity / 4 * 3)
        return !stores->is_full;
    struct stores old = *stores;
    stores->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    stores->entries =
        old.capacity < LARGEST_CAPACITY ? calloc(stores->capacity, sizeof *stores->entries) : NULL;
    if (!stores->entries)
        *stores = (struct stores){.is_full = true};
    for (size_t i = 0; stores->entries && i < old.capacity; i++)
        if (old.entries[i].word)
            *find_entry(stores, old.entries[i].word, old.entries[i].frame) = old.entries[i];
    free(old.entries);
    return !stores->is_full;
}

static uint32_t bits_of_bytes(unsigned bytes) {
    return (bytes * 0x00204081U & 0x01010101U) * 0xff;
}

static bool differs(const struct store_entry *entry, const struct store *store) {
    return (entry->value ^ store->value) & bits_of_bytes(entry->bytes & store->bytes);
}

static bool may_clash(const struct store_entry *entry, const struct store *store) {
    if (!(entry->bytes & store->bytes))
        return false;
    if (entry->has_several_owners || entry->owner != store->owner)
        return differs(entry, store) || entry->has_varied;
    return entry->phase == store->phase &&
           (entry->thread != store->thread || store->thread == SEVERAL_THREADS) &&
           (differs(entry, store) || entry->has_varied_in_phase);
}

static void update(struct store_entry *entry, const struct store *store) {
    bool is_same_phase = entry->phase == store->phase;
    bool varies = differs(entry, store);
    entry->former_value = varies ? entry->value : entry->former_value;
    entry->has_varied |= varies;
    entry->has_varied_in_phase = is_same_phase && (varies || entry->has_varied_in_phase);
    entry->has_several_owners |= entry->owner != store->owner;
    entry->thread =
        is_same_phase && entry->thread != store->thread ? SEVERAL_THREADS : store->thread;
    entry->phase = store->phase;
    entry->value = (entry->value & ~bits_of_bytes(store->bytes)) | store->value;
    entry->bytes |= store->bytes;
}

void stores_add(struct stores *stores, const struct store *store, report_clash *report,
                void *context) {
    if (!make_room(stores))
        return;
    struct store_entry *own = NULL;
    struct store_entry *entry = home_of(stores, store->word);
    for (; entry->word; entry = next_entry(stores, entry)) {
        if (entry->word != store->word)
            continue;
        if (may_clash(entry, store))
            report(context, store, entry->frame,
                   differs(entry, store) ? entry->value : entry->former_value);
        own = entry->frame == store->frame ? entry : own;
    }
    if (own) {
        update(own, store);
        return;
    }
    *entry = (struct store_entry){store->word,  store->frame, store->value,  0,
                                  store->owner, store->phase, store->thread, store->bytes};
    stores->count++;
}

void stores_count_up(struct stores *stores, uint64_t counter) {
    if (!make_room(stores))
        return;
    struct store_entry *entry = find_entry(stores, counter, 0);
    stores->count += !entry->word;
    entry->word = counter;
    entry->value++;
}

uint32_t stores_count_of(const struct stores *stores, uint64_t counter) {
    return stores->entries ? find_entry(stores, counter, 0)->value : 0;
}

void stores_release(struct stores *stores) {
    free(stores->entries);
    *stores = (struct stores){0};
}
