/* A warp's lanes mostly access global memory side by side, and an entry for each is slow. So a
 * first run of the detector makes one wide entry for all lanes in a granule, as if each had
 * accessed all their bytes. Two wide entries of one warp do not conflict if each lane has the same
 * bytes in both. That run misses no conflict, and only the bytes where it finds any are left for
 * the exact one. */
#ifndef RACETAPE_CLOCKS_WIDE_ENTRIES_H
#define RACETAPE_CLOCKS_WIDE_ENTRIES_H

#include "analyzer/clocks/clock_detector.h"

/* As detect_with_clocks, for a check with wanted bytes. It makes that first run where it pays. */
struct clock_result detect_with_wide_entries(const struct clock_check *check);

#endif
