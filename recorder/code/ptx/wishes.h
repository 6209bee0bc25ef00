/* What is to be recorded of a module. All zero stands for everything. */
#ifndef RACETAPE_PTX_WISHES_H
#define RACETAPE_PTX_WISHES_H

#include "racetape/records.h"

struct wishes {
    /* If set, the kernels that it turns down stay as they are, and the others get a plain twin. */
    bool (*is_wanted)(const char *kernel);
    uint32_t block_step; /* As in struct rt_launch, and so is only_space. */
    enum rt_space only_space;
    bool shows_waits; /* Threads send their logs before they wait, and mark their barriers. */
};

#endif
