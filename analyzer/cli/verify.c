#include "analyzer/cli/commands.h"
#include "analyzer/pipeline/analysis.h"

#include <stdio.h>

static const struct syntax syntax = {
    "verify",         COMMAND_WITHOUT_OPTIONS,
    .usage = "TRACE", .purpose = "Read all of a trace, and tell whether it holds the whole run.",
    .operands = 1,
};

int command_verify(int argc, char **argv) {
    struct recording *recording = recording_open(parse_options(argc, argv, &syntax).operands[0]);
    if (!recording)
        return EXIT_TROUBLE;
    struct results *results = results_create(recording);
    run_summary(results);
    bool whole = is_whole_or_complain(&results->problems);
    puts(whole ? "The trace is whole." : "The trace is damaged or cut short.");
    results_free(results);
    recording_close(recording);
    return whole ? EXIT_CLEAN : EXIT_INCOMPLETE;
}
