/* What the files of this folder share. */
#ifndef RACETAPE_ALLOCATORS_HOOKS_H
#define RACETAPE_ALLOCATORS_HOOKS_H

#include "racetape/records.h"

/* From the program's own code, outside any callback. It adds the stack and the section. */
void write_suballocation(struct rt_suballocation record);

/* Then a lock may belong to a thread that is gone. */
bool is_in_forked_child(void);

void write_followed(enum rt_allocator allocator);

/* One thread at a time calls these. */
void follow_torch(void);
void follow_cupy(void);

/* Not later, since the loader's lock could then wait for one of the driver's. */
void find_python_for_cupy(void);

#endif
