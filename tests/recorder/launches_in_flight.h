/* The recorder never frees a context, but a test must leave nothing behind. */
#ifndef RACETAPE_RECORDER_LAUNCHES_IN_FLIGHT_H
#define RACETAPE_RECORDER_LAUNCHES_IN_FLIGHT_H

#include "recorder/transport/in_flight.h"

static inline void in_flight_destroy(struct in_flight *all) {
    while (all->oldest)
        in_flight_remove(all, all->oldest);
    map_release(&all->newest_by_tag);
}

#endif
