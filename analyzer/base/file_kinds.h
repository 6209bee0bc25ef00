/* Tells racetape's files apart, for a user who has mixed them up. */
#ifndef RACETAPE_BASE_FILE_KINDS_H
#define RACETAPE_BASE_FILE_KINDS_H

#include "racetape/status.h"

#include <stdint.h>

/* In the header of an SQLite file. */
enum {
    APPLICATION_ID = 0x52544150,       /* "RTAP" */
    CACHE_APPLICATION_ID = 0x5254414e, /* "RTAN" */
};

/* One of those, if the file is of that kind. */
uint32_t application_id_of(const char *path);

/* What to say of `path`, for which rt_trace_open has returned `status`. */
const char *why_no_trace(const char *path, enum rt_status status);

#endif
