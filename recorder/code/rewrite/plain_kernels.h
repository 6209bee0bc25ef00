/* A plain kernel is one whose machine code hides nothing that a check needs, so that both engines
 * give it the same verdict. This judges its PTX, and is_plain_code its machine code. */
#ifndef RACETAPE_REWRITE_PLAIN_KERNELS_H
#define RACETAPE_REWRITE_PLAIN_KERNELS_H

#include "recorder/code/flow/plain_accesses.h"

struct plain_kernel {
    bool is_plain;
    double events;                  /* A guess at those of one warp. */
    struct plain_accesses accesses; /* The caller releases its stores. */
};

/* The text has one kernel and its callees. Without line info none is plain. */
struct plain_kernel judge_kernel(const char *text);

#endif
