/* The async proxy, through which bulk copies and wgmma reach memory. It sees an ordinary write only
 * if a proxy fence lies on the chain that orders the two. So a fence puts all that its thread knows
 * on a shelf of that thread's clock, and whatever passes the clock on passes the shelf on too. */
#ifndef RACETAPE_CLOCKS_PROXIES_H
#define RACETAPE_CLOCKS_PROXIES_H

#include "analyzer/clocks/cast.h"

void proxies_play_fence(const struct cast *cast, const struct move *move);

/* Sets `fenced` to the part of `known` that the async proxy sees, in the space of `address`. */
void proxies_get_fenced(const struct cast *cast, tree_clock known, uint64_t address,
                        tree_clock *fenced);

/* Of a write that the access at this site follows without a fence. */
enum severity severity_of_missing_fence(const struct locations *locations, const struct site *site);

#endif
