/* Reads all records and packets of a part, in their order. */
#ifndef RACETAPE_TESTS_PART_READER_H
#define RACETAPE_TESTS_PART_READER_H

#include "racetape/events.h"
#include "racetape/reader.h"

/* What they are given lasts only for the call. Either may be NULL. */
struct part_visitor {
    void (*on_record)(void *context, const struct rt_record *record);
    void (*on_packet)(void *context, const struct rt_packet *packet);
    void *context;
};

/* Stops with false at a chunk that cannot be read. */
bool read_part(const struct rt_trace *trace, const struct rt_part *part,
               struct part_visitor visitor);

/* The same for the first part of the trace at `path`. */
bool read_first_part(const char *path, struct part_visitor visitor);

#endif
