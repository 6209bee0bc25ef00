#ifndef RACETAPE_DATABASE_OWNER_ROWS_H
#define RACETAPE_DATABASE_OWNER_ROWS_H

#include "analyzer/database/frame_rows.h"
#include "analyzer/model/recording.h"

/* Notes which of the hazards in the database lie in a library, and who called it. */
void write_owners(const struct frame_rows *frames, const struct recording *recording);

#endif
