/* Spares a pass the chunks that hold no launch that it wants. */
#ifndef RACETAPE_READER_WANTED_CHUNKS_H
#define RACETAPE_READER_WANTED_CHUNKS_H

#include "analyzer/reader/blocks.h"

/* For each of the part's chunks, whether it is one of those. The caller discards that. */
bool *find_unwanted_chunks(const struct process *process, launch_filter *wants, void *context);

/* As replay_blocks, but without reading them. */
void replay_wanted_chunks(struct replay *replay, struct process *process, const struct pass *pass);

#endif
