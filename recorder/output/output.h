/* Writes this process's part of the trace, within the size limit that the launcher has set, and
 * reports the part's state to the launcher through markers.h. Every function may be called from any
 * thread, also after the part is closed, when it writes nothing.
 *
 * No failure of the recorder stops the program. The first is reported, and the launcher's exit
 * status shows it. */
#ifndef RACETAPE_OUTPUT_OUTPUT_H
#define RACETAPE_OUTPUT_OUTPUT_H

#include "racetape/records.h"
#include "support/message.h"

#include <sys/types.h>

bool output_open(const char *trace);

/* The part's first record. It fills in the pid, the host and the rank. */
void output_process(struct rt_process process);

void output_record(const struct rt_record *record);
void output_packets(const uint64_t *words, size_t count);
void output_flush(void);
void output_close(void);

/* True once the trace takes nothing more, so that launches need not be recorded. */
bool output_is_full(void);

/* The recording ends before the program does, so packets of later launches are dropped. Those
 * launches are a failure unless the program is about to end. */
void output_cut_off(bool is_program_ending);

/* Between these two, the launcher waits before it ends the program. */
void output_mark_saving(bool has_hung);
void output_mark_closed(void);

/* Tells the user, the trace and the launcher, once. */
void recording_failed(const char *format, ...) PRINTF_LIKE(1);
void report_out_of_memory(void);

/* calloc, which reports a failure. */
void *allocate_or_fail(size_t count, size_t size);

/* For a launcher: whether a process of its own wrote the part. `launcher` is its run part. */
bool is_part_of(const char *part, const char *launcher);

/* The process that wrote it, by its name. */
pid_t pid_of_part(const char *part);

#endif
