/* Results that outlive an analysis, in an SQLite file. A note's key is a digest of all that the
 * result follows from, so a note is never stale: at worst nobody asks for it. An analysis that was
 * interrupted, one whose trace has grown, and a merge of shards all just run again, and find in
 * the notes what they need not compute. */
#ifndef RACETAPE_CACHE_NOTEBOOK_H
#define RACETAPE_CACHE_NOTEBOOK_H

#include <stdbool.h>

struct notebook;

/* These return NULL after a message. The first adds to the file, which it may create. */
struct notebook *notebook_open(const char *path);
struct notebook *notebook_read(const char *path);

/* Takes `other`, whose notes are found in `notebook` from now on. */
void notebook_absorb(struct notebook *notebook, struct notebook *other);

/* A damaged note makes all that was recalled worthless. */
bool notebook_has_misled(const struct notebook *notebook);

/* False after that, or after a file has failed. Then it neither keeps nor recalls any more. */
bool notebook_is_sound(const struct notebook *notebook);
bool notebook_close(struct notebook *notebook);

bool notebook_is_empty(const struct notebook *notebook);

/* Makes the notes safe from a kill. */
void notebook_save(struct notebook *notebook);

/* Likewise, if a second has passed since the last time. Takes NULL. */
void notebook_save_now_and_then(struct notebook *notebook);

#endif
