/* Writes what ran: processes, kernels and launches, and what was left out. */
#ifndef RACETAPE_DATABASE_RUN_ROWS_H
#define RACETAPE_DATABASE_RUN_ROWS_H

#include "analyzer/database/frame_rows.h"
#include "analyzer/model/recording.h"

void write_run(const struct frame_rows *frames, const struct recording *recording);

/* Demangled. The caller frees it. */
char *kernel_name(const struct kernel *kernel);

/* As the database and racetape info give an enum rt_engine. NULL if it is none. */
const char *engine_name(uint64_t engine);

/* Likewise, an enum rt_space. */
const char *space_name(uint64_t space);

#endif
