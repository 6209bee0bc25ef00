/* Carries what is known of a launch over to its repeats, without a look at their events. That works
 * while buffers that move by different distances lie apart, before the move and after it. */
#ifndef RACETAPE_SUMMARY_MOVES_H
#define RACETAPE_SUMMARY_MOVES_H

#include "analyzer/summary/summary.h"

/* Fills an empty summary from that of the repeat's original. False if that does not work. */
bool move_summary(struct summary *moved, struct summary *original, const struct launch *repeat);

/* These go from the buffers of one summary to those of another with the same events. The first
 * fills an empty list, and leaves what lies beyond global memory as it is. */
void move_ranges(struct ranges *moved, const struct ranges *ranges, const struct buffer_uses *from,
                 const struct buffer_uses *to);
uint64_t moved_address(uint64_t address, const struct buffer_uses *from,
                       const struct buffer_uses *to);
uint64_t distance_of_buffer(uint32_t pointer, const struct buffer_uses *from,
                            const struct buffer_uses *to);

#endif
