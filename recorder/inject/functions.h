/* Finds the function at a host address. libdw would search all of a module's symbols for each, and
 * a large library has hundreds of thousands. */
#ifndef RACETAPE_INJECT_FUNCTIONS_H
#define RACETAPE_INJECT_FUNCTIONS_H

#include <elfutils/libdwfl.h>

struct host_function {
    uint64_t start, size;
    const char *name;
    size_t symbol;
};

/* NULL if none holds the address. It keeps a table in the module's user data. */
const struct host_function *find_host_function(Dwfl_Module *module, uint64_t address);

#endif
