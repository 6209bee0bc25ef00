/* A kernel and its callees as one graph of instructions. */
#ifndef RACETAPE_CUBIN_FLOW_H
#define RACETAPE_CUBIN_FLOW_H

#include "recorder/code/cubin/disassembly.h"

struct step {
    struct instruction *instruction;
    uint32_t site;       /* As the patches name it. */
    uint32_t first_jump; /* Its jumps end where those of the next step begin. */
    bool goes_on;        /* To the next step, when it has run. A call with known code does not. */
    bool is_merged;      /* An atomic that one lane may make for others. */
};

struct flow {
    struct step *steps; /* One more than `count`. */
    uint32_t *jumps;    /* To steps. Calls are among them, and returns are not. */
    uint32_t count, entry;
};

/* `functions` has one for each symbol, and most are empty. False if memory runs out. */
bool flow_build(struct flow *flow, const struct code *functions, size_t count, size_t kernel);
void flow_release(struct flow *flow);

bool may_call_back(const struct instruction *instruction);

/* In each thread that runs it. */
bool surely_calls_back(const struct instruction *instruction);

#endif
