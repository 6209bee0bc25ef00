/* `record` and `profile` replace this process by their launcher, which parses their options. */
#include "analyzer/cli/commands.h"
#include "support/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `first` go before the options in argv. Returns only if it fails. */
static int exec_launcher(const char *program, char **argv, const struct launcher_options *first) {
    static char name[] = "racetape";
    char *launcher = find_launcher(program);
    VECTOR(char *) words = {0};
    PUSH(words) = name;
    FOR_EACH (word, first->words)
        PUSH(words) = *word;
    do
        PUSH(words) = *++argv;
    while (*argv);
    if (launcher) {
        execv(launcher, words.items);
        message("cannot run %s: %s", launcher, strerror(errno));
    }
    RELEASE(words);
    free(launcher);
    return EXIT_RECORDING_FAILED;
}

int command_record(int argc, char **argv) {
    struct launcher_options first = {0};
    int status =
        resolve_values_at(&first, find_option_value(argc, argv, COMMAND_RECORD, "values-at"))
            ? exec_launcher(RECORD_LAUNCHER, argv, &first)
            : EXIT_RECORDING_FAILED;
    launcher_options_release(&first);
    return status;
}

int command_profile(int argc, char **argv) {
    (void)argc;
    return exec_launcher(PROFILE_LAUNCHER, argv, &(struct launcher_options){0});
}
