/* Writes one part. Callers fill one open chunk of records and one of packets. Full chunks enter a
 * queue, from which worker threads compress them in parallel and append them in order.
 *
 * Errors are errno values or QUOTA_SPENT, and the first one stays. */
#include "racetape/writer.h"

#include "format/container.h"
#include "format/quota.h"
#include "racetape/events.h"
#include "racetape/reader.h"
#include "support/system.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 32,
    POOR_RATIO = 6,     /* Packets that shrink less than this are slow to compress. */
    RATIO_INTERVAL = 8, /* One in so many chunks measures that again. */
};

struct rt_writer {
    struct segments segments; /* These two belong to the worker whose turn it is. */
    struct quota quota;
    pthread_t threads[MAX_THREADS];
    unsigned thread_count;
    unsigned depth; /* Of the queue. */
    uint64_t run;

    pthread_mutex_t lock; /* Guards the next two lines, and is taken before queue_lock. */
    struct open_chunk records, packets;
    int error;

    pthread_mutex_t queue_lock; /* Guards the rest. */
    pthread_cond_t has_work, has_written;
    struct open_chunk queue[2 * MAX_THREADS]; /* By sequence number, modulo depth. */
    /* Written chunks' memory. The newest is reused first, since fresh pages are slow to touch. */
    uint8_t *spares[2 * MAX_THREADS + 2];
    unsigned spare_count;
    uint64_t submitted, taken, written;
    int queue_error;
    bool closing;
    bool compresses_poorly;
};

/* Ends the part with the chunks of that number and the next. */
static int append_stop(struct rt_writer *writer, ZSTD_CCtx *zstd, uint64_t sequence,
                       uint8_t *sealed) {
    const struct rt_record limit = {RT_RECORD_LIMIT, .limit = {RT_LIMIT_STOPPED}};
    uint8_t content[sizeof limit];
    rt_encode_record(&limit, content);
    struct open_chunk last = {
        .header = {.kind = RT_CHUNK_RECORDS, .sequence = sequence}, content, writer->run};
    last.header.size = (uint32_t)rt_encoded_record_size(&limit);
    struct open_chunk end = {.header = {.kind = RT_CHUNK_END, .sequence = sequence + 1},
                             .run = writer->run};
    size_t size = rt_seal_chunk(zstd, &last, sealed);
    size += rt_seal_chunk(zstd, &end, sealed + size);
    return rt_segments_append(&writer->segments, sealed, size);
}

static int append(struct rt_writer *writer, ZSTD_CCtx *zstd, const struct chunk_header *header,
                  uint8_t *sealed, size_t size) {
    int error = size ? 0 : ENOMEM;
    if (!error && header->kind != RT_CHUNK_END)
        error = rt_quota_take(&writer->quota, &writer->segments, size);
    if (error != QUOTA_SPENT)
        return error ? error : rt_segments_append(&writer->segments, sealed, size);
    error = append_stop(writer, zstd, header->sequence, sealed);
    return error ? error : QUOTA_SPENT;
}

static void append_in_turn(struct rt_writer *writer, ZSTD_CCtx *zstd,
                           const struct open_chunk *chunk, uint8_t *sealed) {
    size_t size = rt_seal_chunk(zstd, chunk, sealed);
    pthread_mutex_lock(&writer->queue_lock);
    while (writer->written != chunk->header.sequence)
        pthread_cond_wait(&writer->has_written, &writer->queue_lock);
    int error = writer->queue_error;
    pthread_mutex_unlock(&writer->queue_lock);
    if (!error)
        error = append(writer, zstd, &chunk->header, sealed, size);
    pthread_mutex_lock(&writer->queue_lock);
    writer->queue_error = error;
    if (chunk->header.kind == RT_CHUNK_PACKETS && !chunk->is_hasty)
        writer->compresses_poorly = size * POOR_RATIO > chunk->header.size;
    assert(writer->spare_count < sizeof writer->spares / sizeof *writer->spares);
    writer->spares[writer->spare_count++] =
        writer->queue[writer->written++ % writer->depth].content;
    pthread_cond_broadcast(&writer->has_written);
    pthread_mutex_unlock(&writer->queue_lock);
}

static const struct open_chunk *take_chunk(struct rt_writer *writer) {
    pthread_mutex_lock(&writer->queue_lock);
    while (writer->taken == writer->submitted && !writer->closing)
        pthread_cond_wait(&writer->has_work, &writer->queue_lock);
    const struct open_chunk *chunk =
        writer->taken < writer->submitted ? &writer->queue[writer->taken++ % writer->depth] : NULL;
    pthread_mutex_unlock(&writer->queue_lock);
    return chunk;
}

static void *work(void *argument) {
    struct rt_writer *writer = argument;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    uint8_t *sealed = malloc(SEALED_BYTES);
    for (const struct open_chunk *chunk; (chunk = take_chunk(writer));)
        append_in_turn(writer, zstd, chunk, sealed);
    free(sealed);
    ZSTD_freeCCtx(zstd);
    return NULL;
}

static enum rt_status status_of(int error) {
    if (!error)
        return RT_OK;
    if (error == QUOTA_SPENT)
        return RT_FULL;
    errno = error;
    return RT_SYSTEM;
}

static enum rt_status unlock(struct rt_writer *writer) {
    int error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return status_of(error);
}

/* Waits for room, and leaves an empty chunk of the same kind, whose content may be NULL. */
static void submit(struct rt_writer *writer, struct open_chunk *chunk) {
    if (writer->error || (!chunk->header.size && chunk->header.kind != RT_CHUNK_END))
        return;
    pthread_mutex_lock(&writer->queue_lock);
    assert(!writer->closing && writer->written <= writer->taken &&
           writer->taken <= writer->submitted);
    while (writer->submitted - writer->written == writer->depth)
        pthread_cond_wait(&writer->has_written, &writer->queue_lock);
    chunk->header.sequence = writer->submitted;
    chunk->run = writer->run;
    /* With all workers busy the GPU soon waits. Under a limit, room matters more. */
    chunk->is_hasty = chunk->header.kind == RT_CHUNK_PACKETS && writer->compresses_poorly &&
                      writer->submitted - writer->written >= writer->thread_count &&
                      writer->submitted % RATIO_INTERVAL && !writer->quota.limit.bytes;
    writer->queue[writer->submitted++ % writer->depth] = *chunk;
    *chunk = (struct open_chunk){
        .header.kind = chunk->header.kind,
        .content = writer->spare_count ? writer->spares[--writer->spare_count] : NULL,
    };
    writer->error = writer->queue_error;
    pthread_cond_signal(&writer->has_work);
    pthread_mutex_unlock(&writer->queue_lock);
}

static void submit_both(struct rt_writer *writer) {
    submit(writer, &writer->records);
    submit(writer, &writer->packets);
}

/* Where `size` more bytes go, or NULL after an error. */
static uint8_t *reserve(struct rt_writer *writer, struct open_chunk *chunk, size_t size) {
    if (chunk->header.size + size > writer->quota.chunk_bytes)
        submit_both(writer);
    if (!writer->error && !chunk->content && !(chunk->content = malloc(CHUNK_BYTES)))
        writer->error = ENOMEM;
    if (writer->error)
        return NULL;
    chunk->header.size += (uint32_t)size;
    return chunk->content + chunk->header.size - size;
}

/* Waits for the queue to empty. Returns the first error. */
static int free_writer(struct rt_writer *writer) {
    pthread_mutex_lock(&writer->queue_lock);
    writer->closing = true;
    pthread_cond_broadcast(&writer->has_work);
    pthread_mutex_unlock(&writer->queue_lock);
    for (unsigned i = 0; i < writer->thread_count; i++)
        pthread_join(writer->threads[i], NULL);
    int close_error = rt_segments_close(&writer->segments);
    int error = writer->error ? writer->error : writer->queue_error;
    for (unsigned i = 0; i < writer->spare_count; i++)
        free(writer->spares[i]);
    free(writer->records.content);
    free(writer->packets.content);
    pthread_cond_destroy(&writer->has_work);
    pthread_cond_destroy(&writer->has_written);
    pthread_mutex_destroy(&writer->queue_lock);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
    return error ? error : close_error;
}

enum rt_status rt_writer_open(const char *trace, const char *part, unsigned threads,
                              struct rt_writer **writer) {
    return rt_writer_open_limited(trace, part, threads, (struct rt_size_limit){0}, writer);
}

enum rt_status rt_writer_open_limited(const char *trace, const char *part, unsigned threads,
                                      struct rt_size_limit limit, struct rt_writer **writer) {
    return rt_writer_open_for_run(trace, part, threads, limit, 0, writer);
}

enum rt_status rt_writer_open_for_run(const char *trace, const char *part, unsigned threads,
                                      struct rt_size_limit limit, uint64_t run,
                                      struct rt_writer **writer) {
    *writer = NULL;
    struct rt_writer *opened = calloc(1, sizeof *opened);
    if (!opened)
        return RT_SYSTEM;
    threads = threads < 1 ? 1 : threads > MAX_THREADS ? MAX_THREADS : threads;
    opened->depth = 2 * threads;
    opened->run = run;
    opened->records.header.kind = RT_CHUNK_RECORDS;
    opened->packets.header.kind = RT_CHUNK_PACKETS;
    rt_quota_init(&opened->quota, limit);
    pthread_mutex_init(&opened->lock, NULL);
    pthread_mutex_init(&opened->queue_lock, NULL);
    pthread_cond_init(&opened->has_work, NULL);
    pthread_cond_init(&opened->has_written, NULL);
    opened->error = rt_segments_open(&opened->segments, trace, part);
    while (!opened->error && opened->thread_count < threads) {
        /* Signals belong to the program that the workers live in. */
        opened->error =
            start_thread_without_signals(&opened->threads[opened->thread_count], work, opened);
        opened->thread_count += !opened->error;
    }
    if (opened->error)
        return status_of(free_writer(opened));
    *writer = opened;
    return RT_OK;
}

enum rt_status rt_write_record(struct rt_writer *writer, const struct rt_record *record) {
    size_t size = rt_encoded_record_size(record);
    if (size > CHUNK_BYTES)
        return RT_OVER_LIMIT;
    pthread_mutex_lock(&writer->lock);
    uint8_t *out = reserve(writer, &writer->records, size);
    if (out)
        rt_encode_record(record, out);
    return unlock(writer);
}

static void include_launch(struct chunk_header *header, uint32_t launch) {
    if (!header->first_launch || launch < header->first_launch)
        header->first_launch = launch;
    if (launch > header->last_launch)
        header->last_launch = launch;
}

static void add_packets(struct rt_writer *writer, struct rt_cursor cursor) {
    size_t size = (size_t)(cursor.end - cursor.next);
    uint8_t *out = reserve(writer, &writer->packets, size);
    if (!out)
        return;
    memcpy(out, cursor.next, size);
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;)
        include_launch(&writer->packets.header, packet.launch);
}

enum rt_status rt_write_packets(struct rt_writer *writer, const uint64_t *words, size_t count) {
    if (count > RT_MAX_WRITE_BYTES / sizeof *words)
        return RT_OVER_LIMIT;
    struct rt_cursor rest = {(const uint8_t *)words, (const uint8_t *)(words + count)};
    struct rt_cursor cursor = rest;
    struct rt_packet packet;
    pthread_mutex_lock(&writer->lock);
    while ((size_t)(rest.end - rest.next) > writer->quota.chunk_bytes &&
           rt_next_packet(&cursor, &packet) == RT_OK) {
        add_packets(writer, (struct rt_cursor){rest.next, cursor.next});
        rest = cursor;
    }
    add_packets(writer, rest);
    return unlock(writer);
}

enum rt_status rt_writer_flush(struct rt_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    submit_both(writer);
    return unlock(writer);
}

enum rt_status rt_writer_close(struct rt_writer *writer) {
    if (!writer)
        return RT_OK;
    submit_both(writer);
    struct open_chunk end = {.header.kind = RT_CHUNK_END};
    submit(writer, &end);
    free(end.content);
    return status_of(free_writer(writer));
}
