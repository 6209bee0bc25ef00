/* What the trace library's functions return. */
#ifndef RACETAPE_STATUS_H
#define RACETAPE_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

enum rt_status {
    RT_OK,
    RT_END,     /* Nothing more to read; no error. */
    RT_FOREIGN, /* Not a trace. */
    RT_EMPTY,
    RT_TOO_NEW,
    RT_CORRUPT,
    RT_OVER_LIMIT,
    RT_SYSTEM, /* errno tells why. */
    RT_FULL,   /* The trace has reached its size limit. */
};

/* A phrase in lower case. For RT_SYSTEM it describes the current errno. */
const char *rt_status_text(enum rt_status status);

#ifdef __cplusplus
}
#endif

#endif
