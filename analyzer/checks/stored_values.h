/* Makes an info of each race whose sides were seen to store only the same values. */
#ifndef RACETAPE_CHECKS_STORED_VALUES_H
#define RACETAPE_CHECKS_STORED_VALUES_H

#include "analyzer/model/recording.h"

/* It may be repeated once there are more findings. */
void judge_stored_values(struct process *process);

#endif
