#include "analyzer/base/digest.h"

#include <xxhash.h>

struct digest digest_of(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct digest){hash.low64, hash.high64};
}

struct digest digester_end(struct digester *digester) {
    size_t size = digester->count * sizeof *digester->words;
    digester->count = 0;
    return digest_of(digester->words, size);
}

void digester_shrink(struct digester *digester) {
    struct digest digest = digester_end(digester);
    digester->words[digester->count++] = digest.low;
    digester->words[digester->count++] = digest.high;
}

size_t digest_table_get(const struct digest_table *table, struct digest digest) {
    size_t place = map_get(&table->index, digest.low);
    const struct digest_entry *entry = place ? &table->entries.items[place - 1] : NULL;
    return entry && entry->high == digest.high ? entry->value : 0;
}

void digest_table_put(struct digest_table *table, struct digest digest, size_t value) {
    struct digest_entry *entry = ITEM_OF(table->entries, table->index, digest.low);
    *entry = (struct digest_entry){digest.high, value};
}

void digest_table_release(struct digest_table *table) {
    RELEASE(table->entries);
    map_release(&table->index);
}

size_t first_with_digest(struct digest_table *firsts, struct digest digest, size_t index) {
    size_t place = digest_table_get(firsts, digest);
    if (!place)
        digest_table_put(firsts, digest, index + 1);
    return place ? place - 1 : index;
}
