#include "analyzer/cli/commands.h"
#include "analyzer/report/report.h"

static const struct syntax syntax = {
    "diff",
    COMMAND_DIFF,
    .usage = "OLD NEW [OPTIONS]",
    .purpose = "Compare two databases, and list new, fixed and unchanged hazards.",
    .operands = 2,
    .format_name = diff_format_name,
};

int command_diff(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    options.baseline = options.operands[0];
    struct report_options report = {options.format, .is_diff = true};
    return (int)triage_and_report(options.operands[1], &options, &report);
}
