#include "analyzer/cli/arguments.h"
#include "analyzer/cli/commands.h"
#include "analyzer/report/report.h"

static const struct syntax syntax = {
    .usage = "OLD NEW [OPTIONS]",
    .purpose = "Compare two databases, and list new, fixed and unchanged hazards.",
    .operands = 2,
    .options = OPTION_FORMAT | OPTION_TRIAGE | OPTION_ALLOW_UNCHECKED,
    .formats = "text|json",
};

int command_diff(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    arguments.triage.baseline = arguments.operands[0];
    struct report_options options = {arguments.format, arguments.allow_unchecked, .is_diff = true};
    return (int)triage_and_report(arguments.operands[1], &arguments.triage, &options);
}
