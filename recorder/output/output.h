#ifndef RACETAPE_OUTPUT_OUTPUT_H
#define RACETAPE_OUTPUT_OUTPUT_H

#include "racetape/records.h"
#include "racetape/writer.h"
#include "support/message.h"

/* A process's part of the trace, and what it tells its launcher. */

/* With the size limit that the launcher has set. */
enum rt_status part_open(const char *trace, struct rt_writer **writer);

/* Tells the user that the limit is reached, unless another process has. */
void part_tell_full(void);
void part_tell_failure(void);

/* The launcher waits for a part that is being saved before it ends the program. */
void part_tell_saving(bool has_hung);
void part_tell_closed(void);

/* Whether the part belongs to the launcher with that run part. */
bool is_part_of(const char *part, const char *launcher);

/* This process's part of the trace. Every function may be called from any thread, also after the
 * part is closed, when it does nothing. */

bool output_open(const char *trace);
void output_record(const struct rt_record *record);
void output_packets(const uint64_t *words, size_t count);
void output_flush(void);

/* The recording ends before the program does, so packets of later launches are dropped. Those
 * launches are a failure unless the program is about to end. */
void output_cut_off(bool is_program_ending);
void output_close(void);

/* The part's first record. It fills in the pid, the host and the rank. */
void output_process(struct rt_process process);

/* True once the trace takes nothing more, so that launches need not be recorded. */
bool output_is_full(void);

/* Tells the user, the trace and the launcher, once. The program runs on. */
void recording_failed(const char *format, ...) PRINTF_LIKE(1);

/* calloc, which reports a failure. */
void *allocate_or_fail(size_t count, size_t size);

#endif
