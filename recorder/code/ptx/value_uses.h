/* What the values of a function's strong accesses are for: data, or a flag that is tested or
 * polled. Values are followed through registers, whatever the order of the statements. */
#ifndef RACETAPE_PTX_VALUE_USES_H
#define RACETAPE_PTX_VALUE_USES_H

#include "recorder/code/ptx/function_summary.h"

/* For each statement, RT_SITE_DATA, RT_SITE_TESTED and RT_SITE_SCALAR as they apply. */
const uint32_t *find_value_uses(struct arena *arena, const struct function *function,
                                const struct basic_blocks *blocks);

#endif
