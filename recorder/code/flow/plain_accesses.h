/* What a plain kernel's PTX shows of its accesses, and its machine code must still have. */
#ifndef RACETAPE_FLOW_PLAIN_ACCESSES_H
#define RACETAPE_FLOW_PLAIN_ACCESSES_H

#include "recorder/code/flow/uniform_values.h"
#include "support/vector.h"

/* A store whose value is the same in several threads. */
struct uniform_store {
    uint64_t text; /* From hash_of_statement. */
    uint64_t value;
};

struct plain_accesses {
    size_t loaded_bytes; /* Of all loads together. */
    size_t global_loads; /* With the generic ones. */
    VECTOR(struct uniform_store) stores;
};

/* Of PTX up to a semicolon, whatever its spacing. */
static inline uint64_t hash_of_statement(const char *text) {
    uint64_t hash = 0;
    for (; *text && *text != ';'; text++)
        hash = *text > ' ' ? value_of_number(hash + (uint8_t)*text) : hash;
    return hash;
}

#endif
