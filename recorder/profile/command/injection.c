#include "recorder/profile/command/injection.h"

#include "recorder/config/settings.h"
#include "recorder/launcher/machine.h"
#include "support/message.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool export_all(const char *collector, const char *cupti, const char *parts,
                       uint64_t interval_cycles) {
    char interval[32];
    snprintf(interval, sizeof interval, "%" PRIu64, interval_cycles);
    if (!collector || setenv(INJECTION_VARIABLE, collector, 1) != 0 ||
        setenv(CUPTI_VARIABLE, cupti, 1) != 0 || setenv(PARTS_VARIABLE, parts, 1) != 0 ||
        setenv(INTERVAL_VARIABLE, interval, 1) != 0) {
        message("cannot set up the program's environment: %s", strerror(errno));
        return false;
    }
    if (dlopen(collector, RTLD_NOW | RTLD_LOCAL)) /* The driver would fail in silence. */
        return true;
    message("cannot load the profiler: %s. Install what is missing, or reinstall racetape",
            dlerror());
    return false;
}

bool inject_collector(const char *parts, uint64_t interval_cycles) {
    char *cupti = find_cupti_library();
    char *collector = path_beside_program(COLLECTOR_LIBRARY);
    bool is_injected = cupti && export_all(collector, cupti, parts, interval_cycles);
    free(collector);
    free(cupti);
    return is_injected;
}
