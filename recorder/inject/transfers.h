/* Records copies and fills. */
#ifndef RACETAPE_INJECT_TRANSFERS_H
#define RACETAPE_INJECT_TRANSFERS_H

#include "recorder/inject/nvidia.h"

void copy_starting(const Sanitizer_MemcpyData *data);
void fill_starting(const Sanitizer_MemsetData *data);

#endif
