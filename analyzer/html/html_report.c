#include "analyzer/html/html_report.h"

#include <inttypes.h>
#include <stdio.h>

void print_html_report(struct database *database) {
    printf("<!doctype html><title>racetape</title><p>Hazards: %" PRId64 "\n",
           execute(database, "SELECT count(*) FROM hazards", NO_VALUES));
}
