/* The names and places of a kernel's __shared__ variables. */
#ifndef RACETAPE_CUBIN_SHARED_LAYOUT_H
#define RACETAPE_CUBIN_SHARED_LAYOUT_H

#include "recorder/cubin/cubin.h"

/* Dynamic shared memory has size 0. */
typedef void variable_visitor(void *context, const char *name, uint64_t offset, uint64_t size);

/* Visits nothing where the cubin does not tell. */
void visit_shared_variables(const struct cubin *cubin, const char *kernel, variable_visitor *visit,
                            void *context);

#endif
