#ifndef RACETAPE_CUBIN_LITERALS_H
#define RACETAPE_CUBIN_LITERALS_H

#include "support/text.h"

/* A literal is a variable that the compiler has made for data that never changes, so any copy of it
 * serves as well. */
static inline bool is_literal_name(const char *name) {
    return name[0] == '$' || strstr(name, "__unnamed_") || starts_with(name, "__cudart_") ||
           starts_with(name, "__const_$");
}

#endif
