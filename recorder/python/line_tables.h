/* CPython's tables from an offset in a function's bytecode to its source line. Its own function for
 * that may take a lock, which a thread without the GIL must not. Both return 0 for no line. */
#ifndef RACETAPE_PYTHON_LINE_TABLES_H
#define RACETAPE_PYTHON_LINE_TABLES_H

#include <stddef.h>
#include <stdint.h>

typedef int64_t line_finder(const uint8_t *table, size_t size, int64_t first_line, uint64_t offset);

line_finder line_in_pairs;     /* Of 3.10. */
line_finder line_in_locations; /* From 3.11 on. */

#endif
