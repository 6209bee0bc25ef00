/* Adds recording to a PTX module. racetape-design(7) tells how. */
#ifndef RACETAPE_PTX_REWRITE_H
#define RACETAPE_PTX_REWRITE_H

#include "recorder/code/ptx/plan.h"
#include "recorder/code/ptx/wishes.h"

/* The module gets a variable of this name, for the address of its context's struct device_state. */
#define STATE_VARIABLE "racetape_state"

/* Before the name of a function's copy without recording. */
#define PLAIN_PREFIX "racetape_plain_"

struct rewriting {
    const char *source;
    const char *marker; /* The name of a variable by which the module will be known. */
    /* How many a kernel had without recording, or 0 if that is not known. */
    unsigned (*registers_of)(void *context, const char *kernel);
    void *context;
    bool may_have_fewer_registers; /* By an option of the driver's compiler. */
    struct wishes wishes;

    char *text; /* The caller frees it, and releases the plan's arena. */
    struct plan plan;
    bool has_lines;
    struct escape escape; /* Its reason, after a failure. */
};

bool rewrite_module(struct rewriting *rewriting);

#endif
