/* Writing and reading one note. */
#ifndef RACETAPE_CACHE_NOTE_H
#define RACETAPE_CACHE_NOTE_H

#include "analyzer/base/digest.h"
#include "analyzer/cache/notebook.h"

#include <string.h>

/* One function both writes and reads a kind of note, by passing each value through carry(). */
struct note;
typedef void note_codec(struct note *note, void *subject);

bool is_being_read(const struct note *note);
uint64_t carry(struct note *note, uint64_t value);

/* A value that is read and not below `limit` spoils the notebook, and becomes 0. */
uint64_t carry_below(struct note *note, uint64_t value, uint64_t limit);
void carry_bytes(struct note *note, void *bytes, size_t size);

/* Returns what is read, which the caller discards. NULL for none, and when writing. */
char *carry_text(struct note *note, const char *text);

/* Before each item of a list, and once after. When reading, `has_more` is ignored. */
bool carry_more(struct note *note, bool has_more);

/* Each item in turn. When reading, they are added to the vector, zeroed. */
#define FOR_EACH_CARRIED(note, item, vector)                                                       \
    for (size_t item##_index = 0; carry_more(note, item##_index < (vector).count); item##_index++) \
        for (__typeof__(*(vector).items) *(item) =                                                 \
                 is_being_read(note) ? memset(&PUSH(vector), 0, sizeof *(vector).items)            \
                                     : &(vector).items[item##_index];                              \
             (item); (item) = NULL)

/* Of a kind of note, and what it follows from. */
struct digest key_for(const char *kind, const struct digest *inputs, size_t count);

/* These take NULL for a notebook that keeps nothing. */
bool recall(struct notebook *notebook, struct digest key, note_codec *codec, void *subject);
void remember(struct notebook *notebook, struct digest key, note_codec *codec, void *subject);

#endif
