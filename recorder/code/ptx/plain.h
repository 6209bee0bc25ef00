/* Copies of functions without recording, for the launches and blocks that are left out. */
#ifndef RACETAPE_PTX_PLAIN_H
#define RACETAPE_PTX_PLAIN_H

#include "recorder/code/ptx/stretch.h"

/* Adds a copy named with PLAIN_PREFIX, which calls only such. `tuning` goes before its body. */
void add_plain_copy(const struct rewriter *rewriter, const char *tuning);

/* Has the function itself call those copies. */
void call_plain_copies(const struct rewriter *rewriter);

/* Sends the blocks outside the sample to a second body, which shares the variables of the first.
 * It follows add_recording. */
void add_plain_body(struct rewriter *rewriter);

#endif
