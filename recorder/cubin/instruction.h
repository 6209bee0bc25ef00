/* Reads from an instruction what the Sanitizer API's callbacks do not tell. */
#ifndef RACETAPE_CUBIN_INSTRUCTION_H
#define RACETAPE_CUBIN_INSTRUCTION_H

#include "racetape/records.h"
#include "recorder/cubin/control.h"

enum {
    INSTRUCTION_BYTES = 16,
};

struct instruction {
    uint8_t operation; /* enum rt_operation, or 0 if the instruction is no site. */
    uint8_t space;
    uint8_t scope;
    uint8_t flags; /* enum rt_site_flag */
    bool calls, waits_for_grid, triggers_next_grid;
    uint32_t unrecorded;
    struct control control;
};

bool is_nop(const uint8_t *code);

/* The first of `size` bytes of code. `architecture` is the compute capability times ten. */
struct instruction decode_instruction(const uint8_t *code, size_t size, unsigned architecture);

#endif
