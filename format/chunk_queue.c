#include "format/chunk_queue.h"

#include "format/record_codec.h"
#include "racetape/reader.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 32,
};

struct chunk_queue {
    struct segments segments; /* These two belong to the worker whose turn it is. */
    struct quota quota;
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

/* Ends the part with the chunks of that number and the next. */
static int append_stop(struct segments *segments, ZSTD_CCtx *zstd, uint64_t sequence,
                       uint8_t *sealed) {
    const struct rt_record limit = {RT_RECORD_LIMIT, .limit = {RT_LIMIT_STOPPED}};
    uint8_t content[sizeof limit];
    rt_encode_record(&limit, content);
    struct open_chunk last = {.header = {.kind = RT_CHUNK_RECORDS, .sequence = sequence}, content};
    last.header.size = (uint32_t)rt_encoded_record_size(&limit);
    struct open_chunk end = {.header = {.kind = RT_CHUNK_END, .sequence = sequence + 1}};
    size_t size = rt_seal_chunk(zstd, &last, sealed);
    size += rt_seal_chunk(zstd, &end, sealed + size);
    return rt_segments_append(segments, sealed, size);
}

static int append(struct chunk_queue *queue, ZSTD_CCtx *zstd, const struct chunk_header *header,
                  uint8_t *sealed, size_t size) {
    int error = size ? 0 : ENOMEM;
    if (!error && header->kind != RT_CHUNK_END)
        error = rt_quota_take(&queue->quota, &queue->segments, size);
    if (error != QUOTA_SPENT)
        return error ? error : rt_segments_append(&queue->segments, sealed, size);
    error = append_stop(&queue->segments, zstd, header->sequence, sealed);
    return error ? error : QUOTA_SPENT;
}

static void append_in_turn(struct chunk_queue *queue, ZSTD_CCtx *zstd,
                           const struct open_chunk *chunk, uint8_t *sealed) {
    size_t size = rt_seal_chunk(zstd, chunk, sealed);
    pthread_mutex_lock(&queue->lock);
    while (queue->written != chunk->header.sequence)
        pthread_cond_wait(&queue->has_written, &queue->lock);
    int error = queue->error;
    pthread_mutex_unlock(&queue->lock);
    if (!error)
        error = append(queue, zstd, &chunk->header, sealed, size);
    pthread_mutex_lock(&queue->lock);
    queue->error = error;
    assert(queue->spare_count < sizeof queue->spares / sizeof *queue->spares);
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
    uint8_t *sealed = malloc(SEALED_BYTES);
    for (const struct open_chunk *chunk; (chunk = take_chunk(queue));)
        append_in_turn(queue, zstd, chunk, sealed);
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

int rt_queue_open(const char *trace, const char *part, unsigned threads, struct rt_size_limit limit,
                  struct chunk_queue **queue) {
    *queue = NULL;
    struct chunk_queue *opened = calloc(1, sizeof *opened);
    if (!opened)
        return ENOMEM;
    threads = threads < 1 ? 1 : threads > MAX_THREADS ? MAX_THREADS : threads;
    opened->depth = 2 * threads;
    rt_quota_init(&opened->quota, limit);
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
    assert(!queue->closing && queue->written <= queue->taken && queue->taken <= queue->submitted);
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

size_t rt_queue_chunk_bytes(const struct chunk_queue *queue) {
    return queue->quota.chunk_bytes;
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
