#include "analyzer/database/lookup.h"

#include "support/message.h"

int64_t find_hazard(struct database *database, const char *name) {
    int64_t id = execute(database,
                         "SELECT id FROM findings"
                         " WHERE CAST(id AS TEXT) = ltrim(?1, '#0') OR fingerprint = lower(?1)",
                         VALUES(text(name)));
    if (!id && !database->failed)
        message("%s has no hazard '%s'; 'racetape report' lists them", database->path, name);
    return id;
}
