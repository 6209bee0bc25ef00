/* Deletes the oldest work of a part.
 *
 * A base is written under a private name and renamed over the last segment that it stands for; only
 * then are the earlier ones deleted. So the part is sound at every moment. Any process may do this
 * to any part without a lock: two bases for one segment are equally good, and a late one for an
 * earlier segment is ignored by readers and deleted by the next drop. */
#ifndef RACETAPE_FORMAT_DROPPING_H
#define RACETAPE_FORMAT_DROPPING_H

#include <stddef.h>
#include <stdint.h>

/* `through` is a segment that is no longer written to; `tail_bytes` is as in struct cutoff. Returns
 * 0 or an errno value. ESTALE: the part is damaged, or another process has dropped from it. */
int rt_drop_segments(const char *trace, const char *part, uint32_t through, size_t tail_bytes);

#endif
