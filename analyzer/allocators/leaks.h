/* The memory that the user's code has allocated and not freed, if the recording asks for it. */
#ifndef RACETAPE_ALLOCATORS_LEAKS_H
#define RACETAPE_ALLOCATORS_LEAKS_H

#include "analyzer/model/results.h"

struct findings find_leaks(const struct recording *recording, const struct process *process,
                           struct locations *locations);

#endif
