#include "analyzer/cache/outline.h"

#include "analyzer/base/reading.h"
#include "format/container.h"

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

static void carry_label(struct note *note, void *subject) {
    struct label *label = subject;
    label->shard.count = (uint32_t)carry_below(note, label->shard.count, MAX_SHARDS + 1);
    label->shard.index = (uint32_t)carry_below(note, label->shard.index, label->shard.count);
    carry_bytes(note, &label->trace, sizeof label->trace);
}

static void carry_chunk(struct note *note, struct rt_chunk *chunk) {
    chunk->kind = (uint32_t)carry(note, chunk->kind);
    chunk->size = (uint32_t)carry_below(note, chunk->size, MAX_CHUNK_BYTES + 1);
    chunk->first_launch = (uint32_t)carry(note, chunk->first_launch);
    chunk->last_launch = (uint32_t)carry(note, chunk->last_launch);
    chunk->segment = (uint32_t)carry(note, chunk->segment);
    chunk->offset = carry(note, chunk->offset);
    chunk->checksum = carry(note, chunk->checksum);
}

static void carry_part(struct note *note, struct rt_part *part) {
    char *name = carry_text(note, part->name);
    if (is_being_read(note))
        part->name = name ? name : zeroed(1, 1);
    part->stored_bytes = carry(note, part->stored_bytes);
    part->missing_chunks = carry(note, part->missing_chunks);
    part->skipped_bytes = carry(note, part->skipped_bytes);
    part->closed = carry(note, part->closed);
    VECTOR(struct rt_chunk) chunks = {part->chunks, part->chunk_count, part->chunk_count};
    FOR_EACH_CARRIED (note, chunk, chunks)
        carry_chunk(note, chunk);
    part->chunks = chunks.items;
    part->chunk_count = chunks.count;
}

static void carry_outline(struct note *note, void *subject) {
    struct rt_trace *trace = subject;
    VECTOR(struct rt_part) parts = {trace->parts, trace->part_count, trace->part_count};
    FOR_EACH_CARRIED (note, part, parts)
        carry_part(note, part);
    trace->parts = parts.items;
    trace->part_count = parts.count;
}

static void carry_content(struct note *note, void *subject) {
    struct content *content = subject;
    content->status = (enum rt_status)carry_below(note, content->status, RT_SYSTEM + 1);
    content->error = (int)carry(note, (uint64_t)content->error);
    if (content->status == RT_OK)
        carry_bytes(note, content->bytes, content->chunk->size);
}

static struct digest key_of_content(const struct rt_chunk *chunk) {
    return key_for("content", &(struct digest){chunk->checksum, chunk->offset}, 1);
}

static void remember_records(struct notebook *notebook, const struct rt_trace *trace,
                             const struct rt_part *part) {
    for (const struct rt_chunk *chunk = part->chunks; chunk < part->chunks + part->chunk_count;
         chunk++) {
        if (chunk->kind == RT_CHUNK_PACKETS)
            continue;
        struct content content = {chunk, zeroed(chunk->size, 1)};
        content.status = read_chunk(trace, part, chunk, content.bytes);
        content.error = content.status == RT_SYSTEM ? errno : 0;
        remember(notebook, key_of_content(chunk), carry_content, &content);
        discard(content.bytes);
    }
}

static enum rt_status recall_content(void *notebook, const struct rt_chunk *chunk, void *bytes) {
    struct content content = {chunk, bytes, RT_CORRUPT};
    recall(notebook, key_of_content(chunk), carry_content, &content);
    errno = content.error;
    return content.status;
}

static void carry_problems(struct note *note, void *subject) {
    struct recording *recording = subject;
    for (size_t i = 0; carry_more(note, i < recording->problems.count); i++) {
        char *problem = carry_text(note, is_being_read(note) ? NULL : recording->problems.items[i]);
        if (problem)
            add_problem(recording, format_text("%s", problem));
        discard(problem);
    }
}

static struct digest key_of_problems(uint32_t shard) {
    return key_for("problems", &(struct digest){shard}, 1);
}

void remember_shard(struct notebook *notebook, struct recording *recording, struct shard shard) {
    struct rt_trace *trace = recording->trace;
    if (shard.index == 0) {
        remember(notebook, key_for("outline", NULL, 0), carry_outline, trace);
        for (size_t i = 0; i < trace->part_count; i++)
            remember_records(notebook, trace, &trace->parts[i]);
    }
    remember(notebook, key_of_problems(shard.index), carry_problems, recording);
    remember(notebook, key_for("label", NULL, 0), carry_label,
             &(struct label){shard, digest_of_trace(trace)});
}

bool recall_label(struct notebook *notebook, struct label *label) {
    return recall(notebook, key_for("label", NULL, 0), carry_label, label);
}

struct rt_trace *recall_outline(struct notebook *notebook) {
    struct rt_trace *trace = zeroed(1, sizeof *trace);
    recall(notebook, key_for("outline", NULL, 0), carry_outline, trace);
    return trace;
}

void outline_free(struct rt_trace *trace) {
    for (size_t i = 0; i < trace->part_count; i++) {
        discard(trace->parts[i].name);
        discard(trace->parts[i].chunks);
    }
    discard(trace->parts);
    discard(trace);
}

struct recording *recording_of_outline(struct notebook *notebook, struct rt_trace *trace) {
    return recording_of(trace, (struct chunk_source){recall_content, notebook});
}

void recall_problems(struct notebook *notebook, uint32_t shard, struct recording *recording) {
    recall(notebook, key_of_problems(shard), carry_problems, recording);
}
