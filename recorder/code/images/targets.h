/* The GPUs that code is made for, such as sm_90 or sm_90a, and where it runs. */
#ifndef RACETAPE_IMAGES_TARGETS_H
#define RACETAPE_IMAGES_TARGETS_H

#include <stdbool.h>

/* From the widest range of GPUs to the narrowest. */
enum target_reach {
    REACH_LATER_GPUS,
    REACH_FAMILY,  /* sm_100f */
    REACH_ONE_GPU, /* sm_90a */
};

struct gpu_target {
    unsigned architecture; /* The compute capability times ten. 0 if unknown. */
    enum target_reach reach;
};

/* That of the .target directive, which only comments and .version may precede. */
struct gpu_target ptx_target(const char *text);

bool machine_code_runs_on(struct gpu_target code, unsigned architecture);
bool ptx_runs_on(struct gpu_target code, unsigned architecture);

/* Whether the driver would take `one` before `other`, if both run. */
bool is_closer_target(struct gpu_target one, struct gpu_target other);

const char *target_suffix(enum target_reach reach);

#endif
