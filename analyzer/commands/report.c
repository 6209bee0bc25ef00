#include "analyzer/reports/report.h"
#include "analyzer/commands/arguments.h"
#include "analyzer/commands/commands.h"

static const struct syntax syntax = {
    .usage = "DATABASE [OPTIONS]",
    .purpose = "Show the hazards in a database, the most severe first.",
    .operands = 1,
    .options = OPTION_FORMAT | OPTION_ALLOW_UNCHECKED | OPTION_ERROR_EXITCODE,
    .formats = "text|json|html",
};

int command_report(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    struct report_options options = {arguments.format, arguments.allow_unchecked, false};
    return status_for_user(&arguments, report_database(arguments.operands[0], &options));
}
