/* Gathers records and packets into chunks. */
#include "racetape/writer.h"

#include "format/chunk_queue.h"
#include "format/record_codec.h"
#include "racetape/events.h"
#include "racetape/reader.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct rt_writer {
    struct chunk_queue *queue;
    pthread_mutex_t lock; /* Guards the rest. */
    struct open_chunk records, packets;
    int error;
};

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

static void submit(struct rt_writer *writer, struct open_chunk *chunk) {
    if (chunk->header.size && !writer->error)
        writer->error = rt_queue_submit(writer->queue, chunk);
}

static void submit_both(struct rt_writer *writer) {
    submit(writer, &writer->records);
    submit(writer, &writer->packets);
}

/* Where `size` more bytes go, or NULL after an error. */
static uint8_t *reserve(struct rt_writer *writer, struct open_chunk *chunk, size_t size) {
    if (chunk->header.size + size > rt_queue_chunk_bytes(writer->queue))
        submit_both(writer);
    if (!writer->error && !chunk->content && !(chunk->content = malloc(CHUNK_BYTES)))
        writer->error = ENOMEM;
    if (writer->error)
        return NULL;
    chunk->header.size += (uint32_t)size;
    return chunk->content + chunk->header.size - size;
}

enum rt_status rt_writer_open(const char *trace, const char *part, unsigned threads,
                              struct rt_writer **writer) {
    return rt_writer_open_limited(trace, part, threads, (struct rt_size_limit){0}, writer);
}

enum rt_status rt_writer_open_limited(const char *trace, const char *part, unsigned threads,
                                      struct rt_size_limit limit, struct rt_writer **writer) {
    *writer = NULL;
    struct rt_writer *opened = calloc(1, sizeof *opened);
    int error = opened ? rt_queue_open(trace, part, threads, limit, &opened->queue) : ENOMEM;
    if (error) {
        free(opened);
        return status_of(error);
    }
    pthread_mutex_init(&opened->lock, NULL);
    opened->records.header.kind = RT_CHUNK_RECORDS;
    opened->packets.header.kind = RT_CHUNK_PACKETS;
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
    while ((size_t)(rest.end - rest.next) > rt_queue_chunk_bytes(writer->queue) &&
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
    int error = writer->error ? writer->error : rt_queue_submit(writer->queue, &end);
    int queue_error = rt_queue_close(writer->queue);
    free(end.content);
    free(writer->records.content);
    free(writer->packets.content);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
    return status_of(error ? error : queue_error);
}
