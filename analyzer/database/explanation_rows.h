#ifndef RACETAPE_DATABASE_EXPLANATION_ROWS_H
#define RACETAPE_DATABASE_EXPLANATION_ROWS_H

#include "analyzer/database/frame_rows.h"
#include "analyzer/model/findings.h"

/* Of the finding whose row has this id. */
void write_explanation(const struct frame_rows *frames, uint64_t id, const struct finding *finding);

#endif
