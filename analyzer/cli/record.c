#include "analyzer/cli/commands.h"
#include "analyzer/cli/launcher.h"
#include "analyzer/cli/recording_runs.h"
#include "support/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `option` goes first, unless it is NULL. */
static int become(const char *program, char **argv, char *option) {
    static char name[] = "racetape";
    char *launcher = find_launcher(program);
    VECTOR(char *) words = {0};
    PUSH(words) = name;
    if (option)
        PUSH(words) = option;
    do
        PUSH(words) = *++argv;
    while (*argv);
    if (launcher) {
        execv(launcher, words.items);
        message("cannot run %s: %s", launcher, strerror(errno));
    }
    RELEASE(words);
    free(launcher);
    free(option);
    return EXIT_RECORDING_FAILED;
}

int command_record(int argc, char **argv) {
    const char *database = find_values_at(argc, argv);
    char *option = database ? option_to_compare(database) : NULL;
    return database && !option ? EXIT_RECORDING_FAILED : become(RECORD_LAUNCHER, argv, option);
}

int command_profile(int argc, char **argv) {
    (void)argc;
    return become(PROFILE_LAUNCHER, argv, NULL);
}
