/* A kernel's shared memory: its extent, and the names and places of its variables. */
#ifndef RACETAPE_CUBIN_SHARED_LAYOUT_H
#define RACETAPE_CUBIN_SHARED_LAYOUT_H

#include "racetape/records.h"
#include "recorder/code/cubin/cubin.h"

/* Sets the kernel's shared_start, shared_end and shared_slack. */
void measure_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel);

/* Dynamic shared memory has size 0. */
typedef void variable_visitor(void *context, const char *name, uint64_t offset, uint64_t size);

/* Visits nothing where the cubin does not tell. */
void visit_shared_variables(const struct cubin *cubin, const char *kernel, variable_visitor *visit,
                            void *context);

#endif
