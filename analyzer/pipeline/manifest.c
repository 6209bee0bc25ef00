#include "analyzer/pipeline/manifest.h"

#include "analyzer/base/reading.h"
#include "format/container.h"
#include "support/secrets.h"

#include <errno.h>

struct content {
    const struct rt_chunk *chunk;
    void *bytes;
    enum rt_status status;
    int error;
};

static struct digest digest_of_trace(const struct rt_trace *trace) {
    struct digest digest = {0};
    for (const struct rt_part *part = trace->parts; part < trace->parts + trace->part_count;
         part++) {
        digest = digest_chained(digest, digest_of(part->name, strlen(part->name)).low);
        for (size_t i = 0; i < part->chunk_count; i++)
            digest = digest_chained(digest, part->chunks[i].checksum + part->chunks[i].offset);
    }
    return digest;
}

static void serialize_manifest(struct cache_entry *entry, void *subject) {
    struct shard_manifest *manifest = subject;
    manifest->shard.count =
        (uint32_t)serialize_bounded(entry, manifest->shard.count, MAX_SHARDS + 1);
    manifest->shard.index =
        (uint32_t)serialize_bounded(entry, manifest->shard.index, manifest->shard.count);
    serialize_bytes(entry, &manifest->trace, sizeof manifest->trace);
}

static void serialize_chunk(struct cache_entry *entry, struct rt_chunk *chunk) {
    chunk->kind = (uint32_t)serialize_word(entry, chunk->kind);
    chunk->size = (uint32_t)serialize_bounded(entry, chunk->size, MAX_CHUNK_BYTES + 1);
    chunk->first_launch = (uint32_t)serialize_word(entry, chunk->first_launch);
    chunk->last_launch = (uint32_t)serialize_word(entry, chunk->last_launch);
    chunk->segment = (uint32_t)serialize_word(entry, chunk->segment);
    chunk->offset = serialize_word(entry, chunk->offset);
    chunk->checksum = serialize_word(entry, chunk->checksum);
}

static void serialize_part(struct cache_entry *entry, struct rt_part *part) {
    char *name = serialize_text(entry, part->name);
    if (is_being_read(entry))
        part->name = name ? name : zeroed(1, 1);
    part->stored_bytes = serialize_word(entry, part->stored_bytes);
    part->missing_chunks = serialize_word(entry, part->missing_chunks);
    part->skipped_bytes = serialize_word(entry, part->skipped_bytes);
    uint64_t flags = serialize_word(entry, (uint64_t)part->mixes_runs << 1 | part->closed);
    part->closed = flags & 1;
    part->mixes_runs = flags >> 1;
    VECTOR(struct rt_chunk) chunks = {part->chunks, part->chunk_count, part->chunk_count};
    FOR_EACH_SERIALIZED (entry, chunk, chunks)
        serialize_chunk(entry, chunk);
    part->chunks = chunks.items;
    part->chunk_count = chunks.count;
}

static void serialize_index(struct cache_entry *entry, void *subject) {
    struct rt_trace *trace = subject;
    VECTOR(struct rt_part) parts = {trace->parts, trace->part_count, trace->part_count};
    FOR_EACH_SERIALIZED (entry, part, parts)
        serialize_part(entry, part);
    trace->parts = parts.items;
    trace->part_count = parts.count;
}

static void serialize_content(struct cache_entry *entry, void *subject) {
    struct content *content = subject;
    content->status = (enum rt_status)serialize_bounded(entry, content->status, RT_SYSTEM + 1);
    content->error = (int)serialize_word(entry, (uint64_t)content->error);
    if (content->status == RT_OK)
        serialize_bytes(entry, content->bytes, content->chunk->size);
}

static struct digest key_of_content(const struct rt_chunk *chunk) {
    return entry_key("content", &(struct digest){chunk->checksum, chunk->offset}, 1);
}

/* An older recorder has left them in the command. The later fields move up and the record keeps its
 * length, since readers skip trailing fields. */
static void hide_secrets_in(char *bytes, size_t size) {
    struct rt_cursor cursor = {(uint8_t *)bytes, (uint8_t *)bytes + size};
    for (struct rt_record record; rt_next_record(&cursor, &record) == RT_OK;) {
        if (record.kind != RT_RECORD_RUN || !*record.run.command)
            continue;
        char *command = bytes + (record.run.command - bytes);
        const char *rest = strchr(command, '\0');
        size_t rest_size = (size_t)((const char *)cursor.next - rest);
        hide_secrets(command);
        char *end = strchr(command, '\0');
        memmove(end, rest, rest_size);
        memset(end + rest_size, 0, (size_t)(rest - end));
    }
}

static void store_records(struct cache *cache, const struct rt_trace *trace,
                          const struct rt_part *part) {
    for (const struct rt_chunk *chunk = part->chunks; chunk < part->chunks + part->chunk_count;
         chunk++) {
        if (chunk->kind == RT_CHUNK_PACKETS)
            continue;
        struct content content = {chunk, zeroed(chunk->size, 1)};
        content.status = read_chunk(trace, part, chunk, content.bytes);
        content.error = content.status == RT_SYSTEM ? errno : 0;
        if (content.status == RT_OK && rt_is_run_part(part->name))
            hide_secrets_in(content.bytes, chunk->size);
        cache_store(cache, key_of_content(chunk), serialize_content, &content);
        discard(content.bytes);
    }
}

static enum rt_status load_content(void *cache, const struct rt_chunk *chunk, void *bytes) {
    struct content content = {chunk, bytes, RT_CORRUPT};
    cache_load(cache, key_of_content(chunk), serialize_content, &content);
    errno = content.error;
    return content.status;
}

static void serialize_problems(struct cache_entry *entry, void *subject) {
    struct problems *problems = subject;
    for (size_t i = 0; serialize_more(entry, i < problems->texts.count); i++) {
        char *problem =
            serialize_text(entry, is_being_read(entry) ? NULL : problems->texts.items[i]);
        if (problem)
            add_problem(problems, format_text("%s", problem));
        discard(problem);
    }
}

static struct digest key_of_problems(uint32_t shard) {
    return entry_key("problems", &(struct digest){shard}, 1);
}

void store_manifest(struct cache *cache, struct results *results, struct shard shard) {
    struct rt_trace *trace = results->recording->trace;
    if (shard.index == 0) {
        cache_store(cache, entry_key("outline", NULL, 0), serialize_index, trace);
        for (size_t i = 0; i < trace->part_count; i++)
            store_records(cache, trace, &trace->parts[i]);
    }
    cache_store(cache, key_of_problems(shard.index), serialize_problems, &results->problems);
    cache_store(cache, entry_key("label", NULL, 0), serialize_manifest,
                &(struct shard_manifest){shard, digest_of_trace(trace)});
}

bool load_manifest(struct cache *cache, struct shard_manifest *manifest) {
    return cache_load(cache, entry_key("label", NULL, 0), serialize_manifest, manifest);
}

struct rt_trace *load_trace_index(struct cache *cache) {
    struct rt_trace *trace = zeroed(1, sizeof *trace);
    cache_load(cache, entry_key("outline", NULL, 0), serialize_index, trace);
    return trace;
}

void trace_index_free(struct rt_trace *trace) {
    for (size_t i = 0; i < trace->part_count; i++) {
        discard(trace->parts[i].name);
        discard(trace->parts[i].chunks);
    }
    discard(trace->parts);
    discard(trace);
}

struct recording *recording_of_shards(struct cache *cache, struct rt_trace *trace) {
    return recording_of(trace, (struct chunk_source){load_content, cache});
}

bool load_problems(struct cache *cache, uint32_t shard, struct problems *problems) {
    return cache_load(cache, key_of_problems(shard), serialize_problems, problems);
}
