#include "racetape/status.h"

#include <errno.h>
#include <string.h>

const char *rt_status_text(enum rt_status status) {
    switch (status) {
    case RT_OK:
        return "success";
    case RT_END:
        return "nothing more to read";
    case RT_FOREIGN:
        return "not a racetape trace, which is a directory made by 'racetape record'";
    case RT_EMPTY:
        return "an empty directory, not a trace";
    case RT_TOO_NEW:
        return "written by a newer racetape; upgrade to read it";
    case RT_CORRUPT:
        return "damaged data";
    case RT_OVER_LIMIT:
        return "larger than the trace format allows";
    case RT_FULL:
        return "the trace has reached its size limit";
    case RT_SYSTEM:
        break;
    }
    return strerror(errno);
}
