/* The steps of `racetape record`. */
#ifndef RACETAPE_LAUNCHER_LAUNCHER_H
#define RACETAPE_LAUNCHER_LAUNCHER_H

#include "racetape/writer.h"
#include "recorder/launcher/descendants.h"
#include "recorder/launcher/rank_slot.h"
#include "support/options.h"

/* False after a message. Exits after --help. */
bool parse_record_options(int argc, char **argv, struct options *options);

/* These set the variables that make the driver load the recorder. False after a message. */
bool set_recorder_environment(const struct options *options);
bool set_trace_environment(const char *trace);

/* Whether it starts processes on other hosts, as mpirun does. Then this machine needs no GPU. */
bool is_job_starter(const char *program);

/* Has Open MPI pass on the recorder's variables, as srun and MPICH do by themselves. Call it once
 * they are all set. False after a message. */
bool forward_variables(char *const command[]);

/* Whether a job under this launcher had a host without any recorded process. */
bool has_unrecorded_host(const struct rank_slot *slot);

/* How a run has ended. */
struct outcome {
    struct rt_exit exit; /* Its status and signal. */
    struct descendants cuda_users;
    struct descendant survivor; /* One that the launcher has stopped waiting for. */
};

/* Runs the program, and ends it with all its descendants at the timeout, or when Ctrl-C finds a
 * kernel hung. Before that, the recorded processes get time to save their launches in flight.
 * Returns 0, or the errno value for which it could not start. */
int supervise(const struct options *options, const struct rank_slot *slot, struct outcome *outcome);

/* What a launcher's processes have left in the trace. */
struct trace_totals {
    uint64_t processes, unclosed, bytes;
    bool has_packets;
};

/* Those of `cuda_users` that have a part lose their pid. It may be NULL. */
struct trace_totals total_up_trace(const char *path, const struct rank_slot *slot,
                                   struct descendants *cuda_users);

/* Tells the user and the trace of descendants whose work it may lack. */
void report_missed_descendants(const struct outcome *outcome, struct rt_writer *run_part);

/* Why the recording has failed, for the trace, or NULL. The user has been told the details. */
const char *recording_failure(const struct options *options, const struct rank_slot *slot,
                              const struct trace_totals *totals);

#endif
