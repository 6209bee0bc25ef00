/* Numbers and names, as a profile's tables show them. */
#ifndef RACETAPE_PROFILE_CELLS_H
#define RACETAPE_PROFILE_CELLS_H

#include <stdio.h>

struct cell {
    char text[24];
};

struct cell count_cell(double count);

/* With three digits and a unit. */
struct cell time_cell(double seconds);
struct cell bytes_cell(double bytes);

/* These are a dash if `whole` is 0. */
struct cell share_cell(double part, double whole);
struct cell ratio_cell(double part, double whole);

/* Bytes that the locale cannot print become \xNN, so that they cannot steer a terminal. After
 * `most` characters come dots. */
void put_text(FILE *out, const char *text, size_t most);

/* The same for a name that may be mangled. */
void put_kernel_name(FILE *out, const char *name, size_t most);

#endif
