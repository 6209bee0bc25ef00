/* The paths that a thread may take through a function's section. ptxas moves rare code and whole
 * callees to the end, so the order of the instructions does not tell what runs first. */
#ifndef RACETAPE_CUBIN_PATHS_H
#define RACETAPE_CUBIN_PATHS_H

#include "recorder/code/cubin/disassembly.h"

/* Facts are bits, each of which says that some path has a property. */
struct path_rule {
    uint8_t at_start;
    /* Given more facts, it must not return fewer. For a call, they are those after the return. */
    uint8_t (*after)(const struct instruction *instruction, uint8_t facts, const void *context);
    const void *context;
};

/* The facts before each instruction, for the caller to free. NULL if memory runs out. */
uint8_t *follow_paths(const struct code *code, const struct path_rule *rule);

#endif
