#include "analyzer/cli/launcher.h"

#include "analyzer/base/memory.h"
#include "support/message.h"
#include "support/paths.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *find_launcher(const char *name) {
    /* In a build tree, and in an installed one wherever it has been moved. */
    static const char *const places[] = {"", RECORDER_FROM_BINDIR "/"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *relative = format_text("%s%s", places[i], name);
        char *path = path_beside_program(relative);
        if (!path)
            message("cannot find the directory that racetape is in: %s", strerror(errno));
        free(relative);
        if (!path || access(path, X_OK) == 0)
            return path;
        free(path);
    }
    if (strcmp(name, PROFILE_LAUNCHER) == 0)
        message("this racetape has no profiler. Build it on a machine with the CUDA Toolkit, its "
                "Sanitizer API and CUPTI");
    else
        message(
            "this racetape has no recorder, so it can only read traces. To record, build it on a "
            "machine with the CUDA Toolkit and its Sanitizer API, and run it with an NVIDIA GPU");
    return NULL;
}
