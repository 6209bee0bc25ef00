#include "analyzer/cli/commands.h"
#include "analyzer/report/explanation.h"
#include "analyzer/report/triage/triage.h"

static const struct syntax syntax = {
    "explain",
    COMMAND_WITHOUT_OPTIONS,
    .usage = "DATABASE ID",
    .purpose = "Show why nothing orders a hazard's two sides, and the smallest fix.\n"
               "ID is its number in the report, or its fingerprint.",
    .operands = 2,
};

int command_explain(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    struct database database;
    int64_t id = open_with_views(&database, options.operands[0])
                     ? find_hazard(&database, options.operands[1])
                     : 0;
    if (id)
        print_explanation(&database, id);
    return database_close(&database) && id ? EXIT_CLEAN : EXIT_TROUBLE;
}
