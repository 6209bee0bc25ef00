#ifndef RACETAPE_DATABASE_HAZARD_ROWS_H
#define RACETAPE_DATABASE_HAZARD_ROWS_H

#include "analyzer/database/frame_rows.h"
#include "analyzer/model/recording.h"

/* Merges the findings of all kernels into rows, the most severe first. The kernels have theirs. */
void write_hazards(const struct frame_rows *frames, const struct recording *recording);

#endif
