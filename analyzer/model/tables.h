/* Loads the records that describe code: frames, stacks, and kernels with their sites and steps. */
#ifndef RACETAPE_MODEL_TABLES_H
#define RACETAPE_MODEL_TABLES_H

#include "analyzer/model/recording.h"

/* Of one part. Ready when given the first two. */
struct tables {
    struct process *process;
    struct locations *locations;
    struct map frames, stacks, kernels; /* From ids to indexes; to 1 + index for kernels. */
    struct map depths;                  /* From a frame's id to 1 + the number of its callers. */
};

/* Passes over records of other kinds. */
void load_table_record(struct tables *tables, const struct rt_record *record);

/* One that has no record yet is made. */
struct kernel *kernel_of(struct tables *tables, uint64_t id);

/* Once all steps and sites are loaded. */
void find_step_traits(struct kernel *kernel);

void tables_release(struct tables *tables);

#endif
