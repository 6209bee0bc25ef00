/* For a program that starts processes on other hosts, as mpirun and srun do. */
#ifndef RACETAPE_LAUNCHER_OTHER_HOSTS_H
#define RACETAPE_LAUNCHER_OTHER_HOSTS_H

#include "recorder/launcher/rank_slot.h"

/* Then this machine needs no GPU. */
bool is_job_starter(const char *program);

/* Has Open MPI pass on the recorder's variables, as srun and MPICH do by themselves. Call it once
 * they are all set. False after a message. */
bool forward_variables(char *const command[]);

/* Whether a job under this launcher had a host without any recorded process. */
bool has_unrecorded_host(const struct rank_slot *slot);

#endif
