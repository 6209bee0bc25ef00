#include "analyzer/database/frame_rows.h"

#include "analyzer/base/names.h"

static void write_excerpt(const struct frame_rows *rows, const struct rt_frame *frame) {
    uint64_t first = frame->line > RT_EXCERPT_CONTEXT ? frame->line - RT_EXCERPT_CONTEXT : 1;
    for (uint64_t line = first; line < frame->line + RT_EXCERPT_CONTEXT + 1; line++) {
        const char *source = excerpt_at(rows->excerpts, frame->file, line);
        if (source)
            execute(rows->database, "INSERT OR IGNORE INTO excerpts VALUES (?, ?, ?)",
                    VALUES(text(frame->file), number(line), text(source)));
    }
}

struct value frame_row(const struct frame_rows *rows, uint32_t frame) {
    for (uint64_t id = frame; id && !rows->written[id];) {
        const struct rt_frame *at = &rows->locations->frames.items[id];
        char *function = demangle(at->function);
        execute(rows->database, "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                VALUES(number(id), number_if(at->caller, at->caller), text_unless_empty(function),
                       text(frame_has_line(at) ? at->file : NULL),
                       number_if(frame_has_line(at), at->line), text_unless_empty(at->text),
                       text_unless_empty(at->module), number(at->offset),
                       number(rows->locations->is_system.items[id])));
        free(function);
        if (*at->text) /* Otherwise the file may have changed since this code was compiled. */
            write_excerpt(rows, at);
        rows->written[id] = true;
        id = at->caller;
    }
    return number_if(frame, frame);
}
