#ifndef RACETAPE_CHECKS_FAULTS_H
#define RACETAPE_CHECKS_FAULTS_H

#include "analyzer/model/findings.h"
#include "analyzer/model/recording.h"

/* The accesses at which kernels have faulted, as errors of bounds. They have no events. */
struct findings find_faults(const struct process *process, struct locations *locations);

#endif
