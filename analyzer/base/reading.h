/* As rt_trace_open and rt_read_chunk. A lack of memory ends the command, since it would otherwise
 * pass for damage. */
#ifndef RACETAPE_BASE_READING_H
#define RACETAPE_BASE_READING_H

#include "racetape/reader.h"

/* For the status of any other function of the format. */
enum rt_status unless_out_of_memory(enum rt_status status);

enum rt_status open_trace(const char *path, struct rt_trace **trace);
enum rt_status read_chunk(const struct rt_trace *trace, const struct rt_part *part,
                          const struct rt_chunk *chunk, void *content);

#endif
