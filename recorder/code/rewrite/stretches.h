/* Partitions a function's basic blocks into stretches, and adds the recording to each statement.
 *
 * A block continues the stretch that is open on all edges into it. An innermost loop is tried as
 * one folded stretch, then as a spin, and is otherwise recorded block by block.
 *
 * With a timeout, a thread sends its log before it may wait, since the host cannot reach the log
 * of a hung thread. */
#ifndef RACETAPE_REWRITE_STRETCHES_H
#define RACETAPE_REWRITE_STRETCHES_H

#include "recorder/code/rewrite/rewriter.h"

void add_recording(struct rewriter *rewriter);

#endif
