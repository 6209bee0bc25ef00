#include "analyzer/commands/arguments.h"
#include "analyzer/commands/commands.h"
#include "analyzer/database/files.h"
#include "analyzer/explain/printer.h"
#include "support/message.h"

static const struct syntax syntax = {
    .usage = "DATABASE ID",
    .purpose = "Show why nothing orders a hazard's two sides, and the smallest fix.\n"
               "ID is its number in the report, or its fingerprint.",
    .operands = 2,
};

int command_explain(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    const char *name = arguments.operands[1];
    struct database database;
    int64_t id = 0;
    if (database_open(&database, arguments.operands[0])) {
        id = execute(&database,
                     "SELECT id FROM findings"
                     " WHERE CAST(id AS TEXT) = ltrim(?1, '#') OR fingerprint = lower(?1)",
                     VALUES(text(name)));
        if (id)
            print_explanation(&database, id);
        else if (!database.failed)
            message("%s has no hazard '%s'; 'racetape report' lists them", database.path, name);
    }
    return database_close(&database) && id ? EXIT_CLEAN : EXIT_TROUBLE;
}
