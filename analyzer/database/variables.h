/* What lies at a witness's address. */
#ifndef RACETAPE_DATABASE_VARIABLES_H
#define RACETAPE_DATABASE_VARIABLES_H

#include "analyzer/model/results.h"

struct variable {
    char *name; /* NULL if nothing is known. The caller frees it. */
    uint64_t address;
    uint64_t size;  /* 0 if unknown. */
    uint32_t frame; /* That allocated it. */
};

struct variable find_variable(const struct locations *locations, const struct witness *witness,
                              const struct finding_key *key);

#endif
