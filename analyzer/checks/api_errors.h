#ifndef RACETAPE_CHECKS_API_ERRORS_H
#define RACETAPE_CHECKS_API_ERRORS_H

#include "analyzer/model/results.h"

/* Makes a finding of each failed call that was not merely probing. Those calls are added to
 * `locations`. */
struct findings find_api_hazards(const struct process *process, struct locations *locations);

#endif
