/* Decides which of a process's launches are recorded. A launch must pass the filters, which are
 * options such as --kernel-name, and fit into the trace. Unless it is a repeat, the budget must
 * then admit it (budget.h). Any thread may call these functions. */
#ifndef RACETAPE_SELECTION_SELECTION_H
#define RACETAPE_SELECTION_SELECTION_H

#include "racetape/records.h"

/* What holds for the whole run. */
struct selection {
    bool omits_launches; /* Otherwise choose_launch records all. */
    bool has_repeats;
    uint32_t block_step; /* As in struct rt_launch, and so is only_space. */
    enum rt_space only_space;
};

/* Reads the launcher's settings. False after a message. */
bool selection_start(void);
const struct selection *selection(void);

/* False if no launch of the kernel will be recorded. Names are mangled. */
bool is_kernel_wanted(const char *name);

/* The filters' state for kernels of that name, which is never freed. NULL if they need none. */
struct named_kernel *find_named_kernel(const char *name);
bool is_named_kernel_wanted(const struct named_kernel *kernel);

/* Call it once for each launch, on the thread that makes it. */
enum rt_omission choose_launch(struct named_kernel *kernel, bool is_trace_full);

/* The program has called cudaProfilerStart or cudaProfilerStop. */
void profiler_switched(bool on);

#endif
