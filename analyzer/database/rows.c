#include "analyzer/database/rows.h"

#include "analyzer/base/names.h"
#include "analyzer/model/public_names.h"

static void write_excerpt(struct row_writer *writer, const struct rt_frame *frame) {
    uint64_t first = frame->line > RT_EXCERPT_CONTEXT ? frame->line - RT_EXCERPT_CONTEXT : 1;
    struct digest file = digest_of(frame->file, strlen(frame->file));
    for (uint64_t line = first; line < frame->line + RT_EXCERPT_CONTEXT + 1; line++) {
        uint64_t key = digest_chained(file, line).low;
        if (map_get(&writer->excerpt_lines, key))
            continue;
        map_put(&writer->excerpt_lines, key, 1);
        const char *source = excerpt_at(&writer->results->recording->excerpts, frame->file, line);
        if (source)
            execute(writer->database, "INSERT OR IGNORE INTO excerpts VALUES (?, ?, ?)",
                    VALUES(text(frame->file), number(line), text(source)));
    }
}

struct value frame_row(struct row_writer *writer, uint32_t frame) {
    for (uint64_t id = frame; id && !writer->written_frames[id];) {
        const struct rt_frame *at = &writer->locations->frames.items[id];
        char *function = demangle(at->function);
        execute(writer->database, "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                VALUES(number(id), number_if(at->caller, at->caller), text_unless_empty(function),
                       text(frame_has_line(at) ? at->file : NULL),
                       number_if(frame_has_line(at), at->line), text_unless_empty(at->text),
                       text_unless_empty(at->module), number(at->offset),
                       number(writer->locations->is_system.items[id])));
        free(function);
        if (*at->text) /* Otherwise the file may have changed since this code was compiled. */
            write_excerpt(writer, at);
        writer->written_frames[id] = true;
        id = at->caller;
    }
    return number_if(frame, frame);
}

/* Kernels of one name share a row, although their modules or processes may differ. */
struct value kernel_row(struct row_writer *writer, const struct kernel *kernel) {
    uint32_t row = map_get(&writer->kernel_rows, (uintptr_t)kernel);
    if (row)
        return number(row);
    char *name = kernel_name(kernel);
    char *shortened = short_name(name);
    row =
        (uint32_t)execute(writer->database,
                          "INSERT INTO kernels VALUES (NULL, ?1, ?2, ?3, ?4)"
                          " ON CONFLICT DO UPDATE SET engine_reason = coalesce(engine_reason, ?3),"
                          " engine = iif(engine != ?2, 'both', coalesce(engine, ?2)) RETURNING id",
                          VALUES(text(name), text(engine_name(kernel->engine)),
                                 text_unless_empty(kernel->engine_reason), text(shortened)));
    free(shortened);
    free(name);
    map_put(&writer->kernel_rows, (uintptr_t)kernel,
            row ? row : UINT32_MAX); /* 0 after a failure. */
    return number(row);
}

static uint64_t stream_key(const struct process *process, uint64_t stream) {
    return digest_chained((struct digest){process->index}, stream).low;
}

/* A per-thread default stream has no record of its own. */
static uint64_t stream_in(const struct rt_record *record) {
    return record->kind == RT_RECORD_STREAM     ? record->stream.id
           : record->kind == RT_RECORD_LAUNCH   ? record->launch.stream
           : record->kind == RT_RECORD_TRANSFER ? record->transfer.stream
                                                : 0;
}

/* The map holds each number plus 1. Its entry for stream 0 says that the process is done. */
static void number_streams(struct map *numbers, const struct process *process) {
    uint32_t count = 0;
    map_put(numbers, stream_key(process, 0), 1);
    FOR_EACH (submission, process->submissions) {
        const struct rt_record *record =
            submission->is_launch ? NULL : &process->calls.items[submission->index];
        uint64_t key =
            stream_key(process, record ? stream_in(record)
                                       : process->launches.items[submission->index].config->stream);
        if (record && record->kind == RT_RECORD_STREAM && record->stream.kind == RT_STREAM_LEGACY)
            map_put(numbers, key, 1);
        else if (!map_get(numbers, key))
            map_put(numbers, key, ++count + 1);
    }
}

struct value stream_number(struct row_writer *writer, const struct process *process,
                           uint64_t stream) {
    if (!map_get(&writer->stream_numbers, stream_key(process, 0)))
        number_streams(&writer->stream_numbers, process);
    uint32_t entry = map_get(&writer->stream_numbers, stream_key(process, stream));
    return number_if(stream && entry, entry - 1);
}
