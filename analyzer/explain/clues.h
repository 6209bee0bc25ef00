/* What the two threads did around their accesses tells which remedies fit, and where. */
#ifndef RACETAPE_EXPLAIN_CLUES_H
#define RACETAPE_EXPLAIN_CLUES_H

#include "analyzer/explain/encounter.h"
#include "analyzer/explain/explanation.h"

struct direction {
    unsigned first;
    bool is_in_next_round; /* The other one. */
};

/* In which order the program means the two to come. */
struct direction intended_direction(const struct encounter *encounter);

/* Whether both threads update the address, one of them by a load and a store. Sets those two. */
bool find_lost_update(const struct encounter *encounter, uint32_t landmarks[LANDMARK_COUNT]);

/* Whether another thread of the second side's block reads a flag, above that side in the code. */
bool is_poll_left_to_another(const struct encounter *encounter, unsigned second);

/* Sets all other landmarks. */
void find_landmarks(const struct encounter *encounter, unsigned first,
                    uint32_t landmarks[LANDMARK_COUNT]);

#endif
