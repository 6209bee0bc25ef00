/* Memory that lies in a temporary file. The file is mapped, so its blocks are used like any others,
 * and a timer hands its pages back to the kernel whenever the process has grown too large. Any
 * thread may allocate and free. A failure ends the command with a message. */
#ifndef RACETAPE_BASE_SPILL_H
#define RACETAPE_BASE_SPILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The file is made when it is first needed. */
void spill_configure(const char *directory, uint64_t max_resident_bytes);

void *spill_allocate(size_t bytes, bool zeroes) __attribute__((returns_nonnull));
bool is_spilled(const void *memory);
void spill_free(void *memory);

#endif
