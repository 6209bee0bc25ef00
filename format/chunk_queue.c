#include "format/chunk_queue.h"

#include "format/segments.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    MAX_THREADS = 32,
    COMPRESSION_LEVEL = 1,
};

struct chunk_queue {
    struct segments segments; /* Belongs to the worker whose turn it is. */
    pthread_t threads[MAX_THREADS];
    unsigned thread_count;
    unsigned depth;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t has_work, has_written;
    struct open_chunk chunks[2 * MAX_THREADS]; /* By sequence number, modulo depth. */
    /* Written chunks' memory. The newest is reused first, since fresh pages are slow to touch. */
    uint8_t *spares[2 * MAX_THREADS + 2];
    unsigned spare_count;
    uint64_t submitted, taken, written;
    int error;
    bool closing;
};

/* Fills `out` with header and stored bytes, and returns their size, or 0. */
static size_t seal_chunk(ZSTD_CCtx *zstd, const struct open_chunk *chunk, uint8_t *out) {
    struct chunk_header header = chunk->header;
    if (!zstd || !out)
        return 0;
    size_t stored = ZSTD_compressCCtx(zstd, out + sizeof header, ZSTD_compressBound(CHUNK_BYTES),
                                      chunk->content, header.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(stored))
        return 0;
    header.magic = CHUNK_MAGIC;
    header.stored_size = (uint32_t)stored;
    header.checksum = XXH3_64bits(out + sizeof header, stored);
    header.header_checksum = rt_chunk_header_checksum(&header);
    memcpy(out, &header, sizeof header);
    return sizeof header + stored;
}

static void append_in_turn(struct chunk_queue *queue, uint64_t sequence, const uint8_t *sealed,
                           size_t size) {
    pthread_mutex_lock(&queue->lock);
    while (queue->written != sequence)
        pthread_cond_wait(&queue->has_written, &queue->lock);
    int error = queue->error;
    pthread_mutex_unlock(&queue->lock);
    if (!error)
        error = size ? rt_segments_append(&queue->segments, sealed, size) : ENOMEM;
    pthread_mutex_lock(&queue->lock);
    queue->error = error;
    queue->spares[queue->spare_count++] = queue->chunks[queue->written++ % queue->depth].content;
    pthread_cond_broadcast(&queue->has_written);
    pthread_mutex_unlock(&queue->lock);
}

static const struct open_chunk *take_chunk(struct chunk_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (queue->taken == queue->submitted && !queue->closing)
        pthread_cond_wait(&queue->has_work, &queue->lock);
    const struct open_chunk *chunk =
        queue->taken < queue->submitted ? &queue->chunks[queue->taken++ % queue->depth] : NULL;
    pthread_mutex_unlock(&queue->lock);
    return chunk;
}

static void *work(void *argument) {
    struct chunk_queue *queue = argument;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    uint8_t *sealed = malloc(sizeof(struct chunk_header) + ZSTD_compressBound(CHUNK_BYTES));
    for (const struct open_chunk *chunk; (chunk = take_chunk(queue));)
        append_in_turn(queue, chunk->header.sequence, sealed, seal_chunk(zstd, chunk, sealed));
    free(sealed);
    ZSTD_freeCCtx(zstd);
    return NULL;
}

/* The workers take no signals, which belong to the program that they live in. */
static int start_workers(struct chunk_queue *queue, unsigned count) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = 0;
    while (!error && queue->thread_count < count) {
        error = pthread_create(&queue->threads[queue->thread_count], NULL, work, queue);
        queue->thread_count += !error;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int rt_queue_open(const char *trace, const char *part, unsigned threads,
                  struct chunk_queue **queue) {
    *queue = NULL;
    struct chunk_queue *opened = calloc(1, sizeof *opened);
    if (!opened)
        return ENOMEM;
    threads = threads < 1 ? 1 : threads > MAX_THREADS ? MAX_THREADS : threads;
    opened->depth = 2 * threads;
    pthread_mutex_init(&opened->lock, NULL);
    pthread_cond_init(&opened->has_work, NULL);
    pthread_cond_init(&opened->has_written, NULL);
    int error = rt_segments_open(&opened->segments, trace, part);
    if (!error)
        error = start_workers(opened, threads);
    if (error)
        rt_queue_close(opened);
    else
        *queue = opened;
    return error;
}

int rt_queue_submit(struct chunk_queue *queue, struct open_chunk *chunk) {
    pthread_mutex_lock(&queue->lock);
    while (queue->submitted - queue->written == queue->depth)
        pthread_cond_wait(&queue->has_written, &queue->lock);
    chunk->header.sequence = queue->submitted;
    queue->chunks[queue->submitted++ % queue->depth] = *chunk;
    *chunk = (struct open_chunk){
        .header.kind = chunk->header.kind,
        .content = queue->spare_count ? queue->spares[--queue->spare_count] : NULL,
    };
    int error = queue->error;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    return error;
}

int rt_queue_close(struct chunk_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (unsigned i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i], NULL);
    int close_error = rt_segments_close(&queue->segments);
    int error = queue->error ? queue->error : close_error;
    for (unsigned i = 0; i < queue->spare_count; i++)
        free(queue->spares[i]);
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_written);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
    return error;
}
