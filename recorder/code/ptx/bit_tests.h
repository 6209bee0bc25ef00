/* Steers around a fault of ptxas 13.0. It may load seven tests of one word's bits into all its
 * predicates at once, and then use one of those for a shuffle or vote of a diverged warp. Recording
 * makes warps diverge that never would, and CUB's radix sort then ranks its keys wrongly. */
#ifndef RACETAPE_PTX_BIT_TESTS_H
#define RACETAPE_PTX_BIT_TESTS_H

#include "recorder/code/ptx/stretch.h"

/* Declares a zero that ptxas cannot see through. */
#define OPAQUE_ZERO ".visible .const .u32 racetape_zero;\n"

void disguise_bit_tests(struct rewriter *rewriter);

#endif
