/* Tells racetape's files apart, for a user who has mixed them up. */
#ifndef RACETAPE_BASE_FILE_KINDS_H
#define RACETAPE_BASE_FILE_KINDS_H

#include "racetape/status.h"

/* In the header of an SQLite file. */
enum {
    APPLICATION_ID = 0x52544150,       /* "RTAP" */
    CACHE_APPLICATION_ID = 0x5254414e, /* "RTAN" */
};

/* What to say of `path`, for which rt_trace_open has returned `status`. */
const char *why_no_trace(const char *path, enum rt_status status);

#endif
