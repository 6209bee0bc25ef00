#include "analyzer/cache/note.h"

#include "analyzer/cache/pages.h"
#include "support/message.h"

#include <xxhash.h>

enum {
    MAX_TEXT_BYTES = 1 << 24,
};

struct note {
    struct notebook *notebook;
    struct database *file;
    struct digest key;
    bool is_read;
    uint64_t first_row, pieces;
    size_t next, count; /* Within the piece. */
};

struct digest key_for(const char *kind, const struct digest *inputs, size_t count) {
    const struct digest parts[] = {digest_of(PACKAGE_VERSION, strlen(PACKAGE_VERSION)),
                                   digest_of(kind, strlen(kind)),
                                   digest_of(inputs, count * sizeof *inputs)};
    return digest_of(parts, sizeof parts);
}

static void spoil(struct note *note) {
    if (!note->notebook->is_damaged && !note->file->failed)
        message("%s is damaged; delete it and run its analysis again", note->file->path);
    note->notebook->is_damaged = true;
}

static uint64_t checksum_of(const struct note *note) {
    return XXH3_64bits_withSeed(note->notebook->piece, note->count * sizeof(uint64_t),
                                note->key.low + note->pieces);
}

static void write_piece(struct note *note) {
    bool is_first = !note->pieces;
    execute(note->file, "INSERT INTO notes VALUES (?, ?, ?, ?)",
            VALUES(number_if(is_first, note->key.low), number_if(is_first, note->key.high),
                   number(checksum_of(note)),
                   blob(note->notebook->piece, note->count * sizeof(uint64_t))));
    uint64_t row = (uint64_t)sqlite3_last_insert_rowid(note->file->handle);
    if (is_first && !note->file->failed)
        digest_table_put(&note->notebook->places, note->key, row << FILE_BITS);
    note->pieces++;
    note->count = 0;
}

static void read_piece(struct note *note) {
    sqlite3_stmt *row = query(note->file, "SELECT words, checksum FROM notes WHERE rowid = ?",
                              VALUES(number(note->first_row + note->pieces)));
    size_t size = next_row(note->file, row) ? (size_t)sqlite3_column_bytes(row, 0) : 0;
    note->next = 0;
    note->count = size <= sizeof note->notebook->piece ? size / sizeof(uint64_t) : 0;
    if (note->count)
        memcpy(note->notebook->piece, sqlite3_column_blob(row, 0), size);
    if (!note->count || (uint64_t)sqlite3_column_int64(row, 1) != checksum_of(note))
        spoil(note);
    sqlite3_reset(row);
    note->pieces++;
}

bool is_being_read(const struct note *note) {
    return note->is_read;
}

uint64_t carry(struct note *note, uint64_t value) {
    if (!note->is_read) {
        if (note->count == PIECE_WORDS)
            write_piece(note);
        return note->notebook->piece[note->count++] = value;
    }
    if (note->next == note->count && !note->notebook->is_damaged)
        read_piece(note);
    return note->notebook->is_damaged ? 0 : note->notebook->piece[note->next++];
}

uint64_t carry_below(struct note *note, uint64_t value, uint64_t limit) {
    value = carry(note, value);
    if (!note->is_read || value < limit)
        return value;
    spoil(note);
    return 0;
}

void carry_bytes(struct note *note, void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        size_t length = size - at < sizeof(uint64_t) ? size - at : sizeof(uint64_t);
        uint64_t word = 0;
        memcpy(&word, (char *)bytes + at, length);
        word = carry(note, word);
        memcpy((char *)bytes + at, &word, length);
    }
}

char *carry_text(struct note *note, const char *text) {
    size_t size = carry_below(note, text ? strlen(text) + 1 : 0, MAX_TEXT_BYTES);
    if (!size)
        return NULL;
    char *copy = zeroed(size, 1);
    if (!note->is_read && text)
        memcpy(copy, text, size);
    carry_bytes(note, copy, size - 1);
    if (note->is_read)
        return copy;
    discard(copy);
    return NULL;
}

bool carry_more(struct note *note, bool has_more) {
    return carry_below(note, has_more, 2);
}

/* Only the first file is written, and a read that fails counts as damage. */
static bool is_usable(const struct notebook *notebook) {
    return notebook && !notebook->is_damaged && !notebook->files.items[0].failed;
}

bool recall(struct notebook *notebook, struct digest key, note_codec *codec, void *subject) {
    size_t place = is_usable(notebook) ? digest_table_get(&notebook->places, key) : 0;
    if (place)
        codec(&(struct note){notebook, &notebook->files.items[place % (1U << FILE_BITS)], key, true,
                             place >> FILE_BITS},
              subject);
    return place;
}

void remember(struct notebook *notebook, struct digest key, note_codec *codec, void *subject) {
    if (!is_usable(notebook) || !notebook->is_writable)
        return;
    struct note note = {notebook, notebook->files.items, key};
    codec(&note, subject);
    write_piece(&note);
}
