/* Writes the launches that had not ended, and their threads that wait at a barrier. */
#ifndef RACETAPE_DATABASE_STALL_ROWS_H
#define RACETAPE_DATABASE_STALL_ROWS_H

#include "analyzer/database/frame_rows.h"
#include "analyzer/model/recording.h"

void write_stalls(const struct frame_rows *frames, const struct process *process);

#endif
