#ifndef RACETAPE_CHECKS_WANTED_CHUNKS_H
#define RACETAPE_CHECKS_WANTED_CHUNKS_H

#include "analyzer/replay/blocks.h"

/* As replay_blocks, but without reading the chunks that hold no launch that the pass wants. */
void replay_wanted_chunks(struct replay *replay, const struct process *process,
                          const struct pass *pass);

#endif
