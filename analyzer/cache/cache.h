/* Results that outlive an analysis, in an SQLite file: a shard, or the file from which an analysis
 * resumes. An entry's key is a digest of all that the result depends on, so an entry is never
 * stale; at worst nobody asks for it. An analysis that was interrupted, one whose trace has grown,
 * and a merge of shards all run every pass again, and load what they need not compute. */
#ifndef RACETAPE_CACHE_CACHE_H
#define RACETAPE_CACHE_CACHE_H

#include "analyzer/base/digest.h"

struct cache;

/* These return NULL after a message. The first adds to the file, which it may create. */
struct cache *cache_open(const char *path);
struct cache *cache_open_to_read(const char *path);

/* Of an analysis that was killed. It takes no more entries. */
struct cache *cache_take_over(const char *path);

/* Takes `other`, whose entries are found in `cache` from now on. */
void cache_absorb(struct cache *cache, struct cache *other);

/* Then nothing that was loaded can be trusted. */
bool cache_is_damaged(const struct cache *cache);

/* False after damage, or after a file has failed. Then it neither stores nor loads any more. */
bool cache_is_sound(const struct cache *cache);
bool cache_is_empty(const struct cache *cache);
bool cache_close(struct cache *cache);

/* Makes the entries safe from a kill. The second does so ten times a second, and takes NULL. */
void cache_commit(struct cache *cache);
void cache_commit_if_due(struct cache *cache);

/* A codec both writes and reads one kind of entry: each serialize function writes the value that it
 * is given, or returns the one that it reads. */
struct cache_entry;
typedef void entry_codec(struct cache_entry *entry, void *subject);

bool is_being_read(const struct cache_entry *entry);
uint64_t serialize_word(struct cache_entry *entry, uint64_t value);

/* A value that is read and not below `limit` marks the cache as damaged, and becomes 0. */
uint64_t serialize_bounded(struct cache_entry *entry, uint64_t value, uint64_t limit);
void serialize_bytes(struct cache_entry *entry, void *bytes, size_t size);

/* Returns what is read, which the caller discards. NULL for none, and when writing. */
char *serialize_text(struct cache_entry *entry, const char *text);

/* Before what an entry has gained since a release. False when reading one that ends here. */
bool serialize_has_rest(const struct cache_entry *entry);

/* Before each item of a list, and once after. When reading, `has_more` is ignored. */
bool serialize_more(struct cache_entry *entry, bool has_more);

/* Each item in turn. When reading, they are added to the vector, zeroed. */
#define FOR_EACH_SERIALIZED(entry, item, vector)                                                   \
    for (size_t item##_index = 0; serialize_more(entry, item##_index < (vector).count);            \
         item##_index++)                                                                           \
        for (__typeof__(*(vector).items) *(item) =                                                 \
                 is_being_read(entry) ? memset(&PUSH(vector), 0, sizeof *(vector).items)           \
                                      : &(vector).items[item##_index];                             \
             (item); (item) = NULL)

/* Of a kind of entry, and what it depends on. */
struct digest entry_key(const char *kind, const struct digest *inputs, size_t count);

/* These take NULL for a cache that keeps nothing. */
bool cache_load(struct cache *cache, struct digest key, entry_codec *codec, void *subject);
void cache_store(struct cache *cache, struct digest key, entry_codec *codec, void *subject);

#endif
