#include "analyzer/commands/commands.h"
#include "analyzer/commands/launcher.h"
#include "support/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int become(const char *program, char **argv) {
    static char name[] = "racetape";
    char *launcher = find_launcher(program);
    if (launcher) {
        argv[0] = name;
        execv(launcher, argv);
        message("cannot run %s: %s", launcher, strerror(errno));
    }
    free(launcher);
    return EXIT_RECORDING_FAILED;
}

int command_record(int argc, char **argv) {
    (void)argc;
    return become(RECORD_LAUNCHER, argv);
}

int command_profile(int argc, char **argv) {
    (void)argc;
    return become(PROFILE_LAUNCHER, argv);
}
