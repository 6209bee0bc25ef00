#include "analyzer/explain/printer.h"

#include "analyzer/reports/printing.h"

void print_explanation(struct database *database, int64_t id) {
    sqlite3_stmt *hazard =
        query(database, "SELECT * FROM hazards WHERE id = ?", VALUES(number((uint64_t)id)));
    if (next_row(database, hazard))
        print_title(hazard);
}
