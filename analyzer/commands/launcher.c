#include "analyzer/commands/launcher.h"

#include "support/message.h"
#include "support/paths.h"

#include <stdlib.h>
#include <unistd.h>

char *find_launcher(void) {
    /* In a build tree, and in an installed one wherever it has been moved. */
    static const char *const places[] = {"racetape-record",
                                         RECORDER_FROM_BINDIR "/racetape-record"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = path_beside_program(places[i]);
        if (path && access(path, X_OK) == 0)
            return path;
        free(path);
    }
    message("this racetape has no recorder, so it can only read traces. To record, build it on a "
            "machine with the CUDA Toolkit and its Sanitizer API, and run it with an NVIDIA GPU");
    return NULL;
}
