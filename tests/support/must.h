/* For test programs that read and write traces, and end at the first error. */
#ifndef RACETAPE_TESTS_MUST_H
#define RACETAPE_TESTS_MUST_H

#include "racetape/status.h"
#include "support/message.h"

#include <stdlib.h>

static inline void must(enum rt_status status) {
    if (status == RT_OK)
        return;
    message("%s", rt_status_text(status));
    exit(2);
}

#endif
