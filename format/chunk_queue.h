/* Compresses chunks on several threads, and appends them in the order they were submitted. */
#ifndef RACETAPE_FORMAT_CHUNK_QUEUE_H
#define RACETAPE_FORMAT_CHUNK_QUEUE_H

#include "format/container.h"
#include "format/quota.h"

struct chunk_queue;

/* These return 0, or the errno value of the first failure, or QUOTA_SPENT. */
int rt_queue_open(const char *trace, const char *part, unsigned threads, struct rt_size_limit limit,
                  struct chunk_queue **queue);

/* Waits for room, and leaves an empty chunk of the same kind, whose content may be NULL. */
int rt_queue_submit(struct chunk_queue *queue, struct open_chunk *chunk);

/* How much content a chunk should have at most. */
size_t rt_queue_chunk_bytes(const struct chunk_queue *queue);
int rt_queue_close(struct chunk_queue *queue);

#endif
