#ifndef RACETAPE_CHECKS_ANALYSIS_H
#define RACETAPE_CHECKS_ANALYSIS_H

#include "analyzer/model/recording.h"

/* Adds findings, gaps and problems to the recording. They do not depend on `threads`. */
void analyze_recording(struct recording *recording, unsigned threads);

#endif
