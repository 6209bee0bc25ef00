#ifndef RACETAPE_CHECKS_API_ERRORS_H
#define RACETAPE_CHECKS_API_ERRORS_H

#include "analyzer/model/recording.h"

/* Makes a finding of each failed call that was not merely probing. */
void find_api_hazards(struct recording *recording, const struct process *process);

#endif
