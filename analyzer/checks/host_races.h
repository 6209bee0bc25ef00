/* Races between the host's own accesses to pinned or managed memory and work that it has not waited
 * for. An access comes before all work that is submitted later, so only earlier work can race.
 *
 * Flags order the two sides too. A read of a flag follows the work that sets it, and a write of one
 * comes before the work that polls it. The recorder does not see all accesses, so a flag that it
 * may have missed counts as read at once, and as written last. */
#ifndef RACETAPE_CHECKS_HOST_RACES_H
#define RACETAPE_CHECKS_HOST_RACES_H

#include "analyzer/checks/concurrency.h"
#include "analyzer/reader/context.h"

/* `facts` are by the launch's index. The witnesses lack their threads. */
void find_host_races(struct pass_context *context, const struct process *process,
                     const struct concurrency *concurrency, const struct launch_facts *facts,
                     struct locations *locations, struct findings *findings);

#endif
