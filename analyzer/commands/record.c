#include "analyzer/commands/commands.h"
#include "analyzer/commands/launcher.h"
#include "support/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int command_record(int argc, char **argv) {
    (void)argc;
    static char name[] = "racetape";
    char *launcher = find_launcher();
    if (launcher) {
        argv[0] = name;
        execv(launcher, argv);
        message("cannot run %s: %s", launcher, strerror(errno));
    }
    free(launcher);
    return EXIT_RECORDING_FAILED;
}
