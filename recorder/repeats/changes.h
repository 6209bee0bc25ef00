/* When each allocation of device memory last may have changed, in the order of the host's calls. A
 * kernel counts as changing the allocations into which its written pointers point; the analyzer
 * holds that against what it wrote. All variables of all modules count as one allocation. Any
 * thread may call these. */
#ifndef RACETAPE_REPEATS_CHANGES_H
#define RACETAPE_REPEATS_CHANGES_H

#include "racetape/records.h"

/* As the time of a change: at any time, as for memory that the host or another process can write.
 */
#define CHANGES_UNSEEN UINT64_MAX

/* For every record that gives the GPU work or changes its memory. Launches are left to the next. */
void changes_take_record(const struct rt_record *record);
void changes_add_variable(uint64_t address, uint64_t size);

void note_change_at(uint64_t pointer);
void note_change_of_variables(void);
void note_change_of_all(void);

/* Whether a write through one pointer counts as a change at another, or of the variables. */
bool would_change(uint64_t written, uint64_t pointer);
bool would_change_variables(uint64_t written);

/* Times rise with each change. */
uint64_t time_of_last_change(void);
uint64_t time_of_change_at(uint64_t pointer);
uint64_t time_of_change_of_variables(void);

#endif
