#include "analyzer/base/reading.h"

#include "analyzer/base/exit_status.h"

#include <errno.h>

enum rt_status unless_out_of_memory(enum rt_status status) {
    if (status == RT_SYSTEM && errno == ENOMEM)
        end_without_memory();
    return status;
}

enum rt_status open_trace(const char *path, struct rt_trace **trace) {
    return unless_out_of_memory(rt_trace_open(path, trace));
}

enum rt_status read_chunk(const struct rt_trace *trace, const struct rt_part *part,
                          const struct rt_chunk *chunk, void *content) {
    return unless_out_of_memory(rt_read_chunk(trace, part, chunk, content));
}
