#include "analyzer/report/report.h"
#include "analyzer/cli/commands.h"
#include "support/message.h"

static const struct syntax syntax = {
    "report",
    COMMAND_REPORT,
    .usage = "DATABASE [OPTIONS]",
    .purpose = "Show the hazards in a database, the most severe first.",
    .operands = 1,
    .format_name = report_format_name,
};

int command_report(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    struct report_options report = {options.format, .kept_path = options.operands[0],
                                    .source_root = options.source_root,
                                    .is_for_each_test = options.each_test};
    if (options.each_test && (options.test || options.format != REPORT_TEXT)) {
        message("--each-test goes with neither --test nor another format than text");
        return EXIT_TROUBLE;
    }
    return status_for_user(&options, triage_and_report(options.operands[0], &options, &report));
}
