/* Prints a profile, with the estimated cost of recording each kernel. */
#ifndef RACETAPE_PROFILE_TABLES_H
#define RACETAPE_PROFILE_TABLES_H

#include "recorder/config/budget/profile.h"

#include <stdio.h>

/* The totals, the kernels and the source lines. `is_brief` leaves out all but the hottest, and
 * cuts long names. False if memory runs out. */
bool print_profile(FILE *out, const struct profile *profile, bool is_brief);

#endif
