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

/* For a block that could as well stay on the heap, and is used in order: until the function above
 * is called, few pages stay resident. It is zeroed, and can grow in place to `most_bytes`. NULL if
 * there is no file, or little room for it. Both reserve `bytes` on the disk. */
void *spill_if_possible(size_t bytes, size_t most_bytes);
bool grow_in_place(const void *memory, size_t bytes);

bool is_spilled(const void *memory);
void spill_free(void *memory);

#endif
