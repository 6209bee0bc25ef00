/* Accesses that have no events: reads of __constant__ variables, and the binary engine's copies
 * through tensor maps. They follow from a kernel's code and a launch's arguments, so they take part
 * only in the checks between launches. */
#ifndef RACETAPE_MODEL_STATIC_ACCESSES_H
#define RACETAPE_MODEL_STATIC_ACCESSES_H

#include "analyzer/model/boxes.h"
#include "analyzer/model/footprint.h"
#include "analyzer/model/recording.h"

/* How much of its box a launch accesses. */
enum certainty {
    ACCESSES_ALL,
    ACCESSES_SOME,
    MAY_ACCESS,
};

/* Of a kernel. */
struct static_access {
    uint32_t site; /* An index. */
    enum footprint_part part;
    bool is_tensor;
    uint64_t parameter; /* Of a tensor, as in struct rt_tensor_use. */
    struct range bytes; /* These two are of a constant. */
    enum certainty certainty;
};

/* For the loader, once the site is there. */
void add_constant_read(struct kernel *kernel, const struct rt_constant_read *read);
void add_tensor_use(struct kernel *kernel, const struct rt_tensor_use *use);
void add_tensor_argument(struct process *process, const struct rt_tensor_argument *argument);

/* Likewise, once all stacks are. */
void find_whole_tensors(struct process *process, const struct locations *locations);

/* Of one of the kernel's accesses. The box is empty if it is not known. */
enum certainty find_static_box(const struct launch *launch, const struct static_access *access,
                               struct box *box);

#endif
