/* Writing one part of a trace. Worker threads compress and write in the background. All functions
 * but rt_writer_close may be called from several threads. After an error, each call returns it. */
#ifndef RACETAPE_WRITER_H
#define RACETAPE_WRITER_H

#include "racetape/records.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A hidden entry of a trace or a part whose name starts with this belongs to racetape. It means
 * nothing to a reader, and is deleted with the trace. */
#define RT_PRIVATE_PREFIX ".racetape"

struct rt_writer;

/* For all files of the trace together. Each writer of a process part must be given the same. */
struct rt_size_limit {
    uint64_t bytes; /* 0 for none. */
    bool keeps_last;
};

/* Creates the part in the directory `trace`. errno is EEXIST if that name is taken. */
enum rt_status rt_writer_open(const char *trace, const char *part, unsigned threads,
                              struct rt_writer **writer);

/* At the limit, `keeps_last` drops the oldest work, of other parts too. Otherwise, or if nothing
 * more can be dropped, the part ends with a limit record, and later calls return RT_FULL. */
enum rt_status rt_writer_open_limited(const char *trace, const char *part, unsigned threads,
                                      struct rt_size_limit limit, struct rt_writer **writer);

/* Likewise, and each chunk names the run: a random number that all writers of the trace are given.
 * Readers then notice what another run has written. The other two name no run. */
enum rt_status rt_writer_open_for_run(const char *trace, const char *part, unsigned threads,
                                      struct rt_size_limit limit, uint64_t run,
                                      struct rt_writer **writer);

enum rt_status rt_write_record(struct rt_writer *writer, const struct rt_record *record);

/* Whole packets, up to RT_MAX_WRITE_BYTES. Earlier records reach the file before them. */
#define RT_MAX_WRITE_BYTES (1 << 20)
enum rt_status rt_write_packets(struct rt_writer *writer, const uint64_t *words, size_t count);

/* Ends the open chunks and hands them to the workers. */
enum rt_status rt_writer_flush(struct rt_writer *writer);

/* Marks the part as closed, waits for the workers and frees the writer, which may be NULL. */
enum rt_status rt_writer_close(struct rt_writer *writer);

/* Deletes a trace or an empty directory. Returns RT_FOREIGN, and deletes nothing, if `path` holds
 * anything else. */
enum rt_status rt_trace_remove(const char *path);

/* The two halves of that: the check, and deleting the parts. The directory and its hidden entries
 * stay. */
enum rt_status rt_trace_may_be_removed(const char *path);
enum rt_status rt_trace_remove_parts(const char *path);

#ifdef __cplusplus
}
#endif

#endif
