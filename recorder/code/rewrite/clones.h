/* Uninstrumented clones of functions, which run the launches and blocks that are left out of a
 * recording at native speed. */
#ifndef RACETAPE_REWRITE_CLONES_H
#define RACETAPE_REWRITE_CLONES_H

#include "recorder/code/rewrite/rewriter.h"

/* Adds a clone named with PLAIN_PREFIX, which calls only clones. `directives` go before its body.
 */
void add_clone(const struct rewriter *rewriter, const char *directives);

/* Has the function itself call those clones. */
void call_clones(const struct rewriter *rewriter);

/* Sends the blocks outside the sample to a second body, which shares the variables of the first.
 * Call it after add_recording. */
void add_unsampled_body(struct rewriter *rewriter);

#endif
