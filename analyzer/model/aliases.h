/* A program may map one piece of physical memory at several addresses. The oldest mapping that is
 * left is the canonical one, and the others are its aliases. All checks see canonical addresses. */
#ifndef RACETAPE_MODEL_ALIASES_H
#define RACETAPE_MODEL_ALIASES_H

#include "analyzer/model/recording.h"

/* Of a process, as its records are loaded. Ready when zeroed. */
struct mappings {
    VECTOR(struct mapping) list; /* The live ones, oldest first. */
    struct map counts;           /* How many each piece of physical memory has. */
    bool has_changed;            /* Since `aliases` were made. */
    const struct alias *aliases;
    size_t alias_count;
};

void add_mapping(struct mappings *mappings, const struct rt_allocation *allocation);

/* True if there was one at that address, and its memory is still mapped elsewhere. */
bool remove_mapping(struct mappings *mappings, uint64_t address);

/* Brings `aliases` up to date. They last as long as the process. */
void update_aliases(struct mappings *mappings, struct process *process);

void mappings_release(struct mappings *mappings);

/* If `size` is given, it is cut to the bytes that follow on in canonical addresses too. */
uint64_t canonical_address(const struct alias *aliases, size_t count, uint64_t address,
                           uint64_t *size);

#endif
