#include "analyzer/report/report.h"
#include "analyzer/cli/arguments.h"
#include "analyzer/cli/commands.h"

static const struct syntax syntax = {
    .usage = "DATABASE [OPTIONS]",
    .purpose = "Show the hazards in a database, the most severe first.",
    .operands = 1,
    .options = OPTION_FORMAT | OPTION_SOURCE_ROOT | OPTION_TRIAGE | OPTION_BASELINE |
               OPTION_ALLOW_UNCHECKED | OPTION_ERROR_EXITCODE,
    .formats = REPORT_FORMATS,
};

int command_report(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    struct report_options options = {arguments.format, arguments.allow_unchecked,
                                     .kept_path = arguments.operands[0],
                                     .source_root = arguments.source_root};
    return status_for_user(&arguments,
                           triage_and_report(arguments.operands[0], &arguments.triage, &options));
}
