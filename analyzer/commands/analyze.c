#include "analyzer/checks/analysis.h"
#include "analyzer/commands/arguments.h"
#include "analyzer/commands/commands.h"
#include "analyzer/database/store.h"
#include "support/message.h"

static const struct syntax syntax = {
    .usage = "TRACE -o DATABASE [OPTIONS]",
    .purpose = "Find the hazards in a trace, and write them to an SQLite database.",
    .operands = 1,
    .options = OPTION_OUTPUT | OPTION_JOBS | OPTION_FORCE,
    .output_help = "the database to create, such as run.db",
};

int command_analyze(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    if (!arguments.output || !*arguments.output) {
        message("analyze needs -o DATABASE; see 'racetape analyze --help'");
        return EXIT_TROUBLE;
    }
    struct recording *recording =
        may_store(arguments.output, arguments.force) ? recording_open(arguments.operands[0]) : NULL;
    if (!recording)
        return EXIT_TROUBLE;
    analyze_recording(recording, arguments.jobs);
    is_whole_or_complain(recording);
    bool stored = store_recording(recording, arguments.output);
    recording_close(recording);
    return stored ? EXIT_CLEAN : EXIT_TROUBLE;
}
