/* Compresses chunks on several threads, and appends them in the order they were submitted. */
#ifndef RACETAPE_FORMAT_CHUNK_QUEUE_H
#define RACETAPE_FORMAT_CHUNK_QUEUE_H

#include "format/container.h"

enum {
    CHUNK_BYTES = 2 << 20,
};

/* The header's kind, size and launches describe `content`, which has room for CHUNK_BYTES. */
struct open_chunk {
    struct chunk_header header;
    uint8_t *content;
};

struct chunk_queue;

/* These return 0 or the errno value of the first failure. */
int rt_queue_open(const char *trace, const char *part, unsigned threads,
                  struct chunk_queue **queue);

/* Waits for room, and leaves an empty chunk of the same kind, whose content may be NULL. */
int rt_queue_submit(struct chunk_queue *queue, struct open_chunk *chunk);
int rt_queue_close(struct chunk_queue *queue);

#endif
