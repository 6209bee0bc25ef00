/* Tells the user which kernel makes a check slow, and the option that helps. */
#ifndef RACETAPE_PIPELINE_COSTS_H
#define RACETAPE_PIPELINE_COSTS_H

#include "analyzer/model/results.h"

#include <stdio.h>

/* The rest of a line: the size of the trace so far, and the kernel that has most of it. */
void print_recorded(FILE *out, const struct recording *recording);

/* A message if the check was long and racetape's work is why. Given the seconds until the program
 * ended, and those of the analysis since. */
void explain_slow_run(FILE *out, const struct results *results, double run_seconds,
                      double analysis_seconds);

#endif
