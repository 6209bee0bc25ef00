/* A process's part of the trace, and what it tells its launcher. */
#ifndef RACETAPE_STORAGE_PARTS_H
#define RACETAPE_STORAGE_PARTS_H

#include "racetape/writer.h"

/* With the size limit that the launcher has set. */
enum rt_status part_open(const char *trace, struct rt_writer **writer);

/* Tells the user that the limit is reached, unless another process has. */
void part_tell_full(void);
void part_tell_failure(void);

/* The launcher waits for a part that is being saved before it ends the program. */
void part_tell_saving(bool has_hung);
void part_tell_closed(void);

/* Whether the part belongs to the launcher with that run part. */
bool is_part_of(const char *part, const char *launcher);

#endif
