/* The names that the database and racetape info give to the values in a trace. */
#ifndef RACETAPE_MODEL_PUBLIC_NAMES_H
#define RACETAPE_MODEL_PUBLIC_NAMES_H

#include "analyzer/model/kernel.h"

/* Demangled. The caller frees it. */
char *kernel_name(const struct kernel *kernel);

const char *engine_name(uint64_t engine); /* NULL if it is none. */
const char *space_name(uint64_t space);
const char *omission_name(unsigned omission);
const char *stall_cause_name(uint64_t cause);

#endif
