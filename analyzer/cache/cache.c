#include "analyzer/cache/cache.h"

#include "analyzer/sql/files.h"
#include "support/message.h"
#include "support/system.h"

#include <xxhash.h>

enum {
    PIECE_WORDS = 1 << 17, /* A long entry goes on in the following rows, which have no key. */
    FILE_BITS = 20,
    MAX_TEXT_BYTES = 1 << 24,
};

struct cache {
    VECTOR(struct database) files; /* Only the first may be written. */
    struct digest_table places;    /* Of each entry's first row: its number, and its file. */
    bool is_writable, is_damaged;
    double committed_at;
    uint64_t piece[PIECE_WORDS];
};

/* The last release whose results or entries differ from those before it. It is part of each key, so
 * change it with any verdict or codec. */
#define CACHE_VERSION "0.1.0"
#define COMMIT_SECONDS 0.1

struct cache_entry {
    struct cache *cache;
    struct database *file;
    struct digest key;
    bool is_read;
    uint64_t first_row, pieces;
    size_t next, count; /* Within the piece. */
};

struct digest entry_key(const char *kind, const struct digest *inputs, size_t count) {
    const struct digest parts[] = {digest_of(CACHE_VERSION, strlen(CACHE_VERSION)),
                                   digest_of(kind, strlen(kind)),
                                   digest_of(inputs, count * sizeof *inputs)};
    return digest_of(parts, sizeof parts);
}

static void mark_damaged(struct cache_entry *entry) {
    if (!entry->cache->is_damaged && !entry->file->failed)
        message("%s is damaged; delete it and run its analysis again", entry->file->path);
    entry->cache->is_damaged = true;
}

static uint64_t checksum_of(const struct cache_entry *entry) {
    return XXH3_64bits_withSeed(entry->cache->piece, entry->count * sizeof(uint64_t),
                                entry->key.low + entry->pieces);
}

static void write_piece(struct cache_entry *entry) {
    bool is_first = !entry->pieces;
    execute(entry->file, "INSERT INTO notes VALUES (?, ?, ?, ?)",
            VALUES(number_if(is_first, entry->key.low), number_if(is_first, entry->key.high),
                   number(checksum_of(entry)),
                   blob(entry->cache->piece, entry->count * sizeof(uint64_t))));
    uint64_t row = (uint64_t)sqlite3_last_insert_rowid(entry->file->handle);
    if (is_first && !entry->file->failed)
        digest_table_put(&entry->cache->places, entry->key, row << FILE_BITS);
    entry->pieces++;
    entry->count = 0;
}

static void read_piece(struct cache_entry *entry) {
    sqlite3_stmt *row = query(entry->file, "SELECT words, checksum FROM notes WHERE rowid = ?",
                              VALUES(number(entry->first_row + entry->pieces)));
    size_t size = next_row(entry->file, row) ? (size_t)sqlite3_column_bytes(row, 0) : 0;
    entry->next = 0;
    entry->count = size <= sizeof entry->cache->piece ? size / sizeof(uint64_t) : 0;
    if (entry->count)
        memcpy(entry->cache->piece, sqlite3_column_blob(row, 0), size);
    if (!entry->count || (uint64_t)sqlite3_column_int64(row, 1) != checksum_of(entry))
        mark_damaged(entry);
    sqlite3_reset(row);
    entry->pieces++;
}

bool is_being_read(const struct cache_entry *entry) {
    return entry->is_read;
}

uint64_t serialize_word(struct cache_entry *entry, uint64_t value) {
    if (!entry->is_read) {
        if (entry->count == PIECE_WORDS)
            write_piece(entry);
        return entry->cache->piece[entry->count++] = value;
    }
    if (entry->next == entry->count && !entry->cache->is_damaged)
        read_piece(entry);
    return entry->cache->is_damaged ? 0 : entry->cache->piece[entry->next++];
}

uint64_t serialize_bounded(struct cache_entry *entry, uint64_t value, uint64_t limit) {
    value = serialize_word(entry, value);
    if (!entry->is_read || value < limit)
        return value;
    mark_damaged(entry);
    return 0;
}

void serialize_bytes(struct cache_entry *entry, void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        size_t length = size - at < sizeof(uint64_t) ? size - at : sizeof(uint64_t);
        uint64_t word = 0;
        memcpy(&word, (char *)bytes + at, length);
        word = serialize_word(entry, word);
        memcpy((char *)bytes + at, &word, length);
    }
}

char *serialize_text(struct cache_entry *entry, const char *text) {
    size_t size = serialize_bounded(entry, text ? strlen(text) + 1 : 0, MAX_TEXT_BYTES);
    if (!size)
        return NULL;
    char *copy = zeroed(size, 1);
    if (!entry->is_read && text)
        memcpy(copy, text, size);
    serialize_bytes(entry, copy, size - 1);
    if (entry->is_read)
        return copy;
    discard(copy);
    return NULL;
}

bool serialize_has_rest(const struct cache_entry *entry) {
    return !entry->is_read || entry->next < entry->count || entry->count == PIECE_WORDS;
}

bool serialize_more(struct cache_entry *entry, bool has_more) {
    return serialize_bounded(entry, has_more, 2);
}

/* Only the first file is written, and a read that fails counts as damage. */
static bool is_usable(const struct cache *cache) {
    return cache && !cache->is_damaged && !cache->files.items[0].failed;
}

bool cache_load(struct cache *cache, struct digest key, entry_codec *codec, void *subject) {
    size_t place = is_usable(cache) ? digest_table_get(&cache->places, key) : 0;
    if (place)
        codec(&(struct cache_entry){cache, &cache->files.items[place % (1U << FILE_BITS)], key,
                                    true, place >> FILE_BITS},
              subject);
    return place;
}

void cache_store(struct cache *cache, struct digest key, entry_codec *codec, void *subject) {
    if (!is_usable(cache) || !cache->is_writable)
        return;
    struct cache_entry entry = {cache, cache->files.items, key};
    codec(&entry, subject);
    write_piece(&entry);
}

bool cache_is_empty(const struct cache *cache) {
    return !cache->places.entries.count;
}

void cache_commit(struct cache *cache) {
    execute(cache->files.items, "COMMIT", NO_VALUES);
    execute(cache->files.items, "BEGIN", NO_VALUES);
    cache->committed_at = seconds_now();
}

void cache_commit_if_due(struct cache *cache) {
    if (cache && cache->is_writable && seconds_now() >= cache->committed_at + COMMIT_SECONDS)
        cache_commit(cache);
}

static void index_last_file(struct cache *cache) {
    struct database *file = &cache->files.items[cache->files.count - 1];
    for (sqlite3_stmt *row =
             query(file, "SELECT low, high, rowid FROM notes WHERE low IS NOT NULL ORDER BY rowid",
                   NO_VALUES);
         next_row(file, row);)
        digest_table_put(&cache->places,
                         (struct digest){(uint64_t)sqlite3_column_int64(row, 0),
                                         (uint64_t)sqlite3_column_int64(row, 1)},
                         (size_t)sqlite3_column_int64(row, 2) << FILE_BITS |
                             (cache->files.count - 1));
}

static struct cache *cache_of(struct database file, bool is_writable) {
    struct cache *cache = zeroed(1, sizeof *cache);
    PUSH(cache->files) = file;
    cache->is_writable = is_writable;
    cache->committed_at = seconds_now();
    if (!file.failed)
        index_last_file(cache);
    if (cache_is_sound(cache))
        return cache;
    cache_close(cache);
    return NULL;
}

struct cache *cache_open(const char *path) {
    struct database file;
    if (database_open_cache(&file, path, true))
        execute(&file, "BEGIN", NO_VALUES);
    return cache_of(file, true);
}

struct cache *cache_open_to_read(const char *path) {
    struct database file;
    database_open_cache(&file, path, false);
    return cache_of(file, false);
}

/* Only a writer can roll back what was not committed. */
struct cache *cache_take_over(const char *path) {
    struct database file;
    database_open_cache(&file, path, true);
    return cache_of(file, false);
}

void cache_absorb(struct cache *cache, struct cache *other) {
    FOR_EACH (file, other->files) {
        PUSH(cache->files) = *file;
        index_last_file(cache);
    }
    cache->is_damaged |= other->is_damaged;
    other->files.count = 0;
    cache_close(other);
}

bool cache_is_damaged(const struct cache *cache) {
    return cache->is_damaged;
}

bool cache_is_sound(const struct cache *cache) {
    FOR_EACH (file, cache->files)
        if (file->failed)
            return false;
    return !cache->is_damaged;
}

bool cache_close(struct cache *cache) {
    if (!cache)
        return true;
    if (cache->is_writable && cache_is_sound(cache))
        execute(cache->files.items, "COMMIT", NO_VALUES);
    bool is_sound = !cache->is_damaged;
    FOR_EACH (file, cache->files)
        is_sound &= database_close(file);
    RELEASE(cache->files);
    digest_table_release(&cache->places);
    discard(cache);
    return is_sound;
}
