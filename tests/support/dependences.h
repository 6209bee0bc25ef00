#ifndef RACETAPE_TESTS_DEPENDENCES_H
#define RACETAPE_TESTS_DEPENDENCES_H

#include "recorder/code/flow/dependence.h"

#include <stdio.h>

/* On one line, such as "repeats 0 8w 16d 24=ffff03": the pointers by offset, with w if written,
 * d if deciding and m if in a map, and then runs of deciding bytes. A kernel that does not repeat
 * "varies". The module's variables are the pointer "v", and "*w" means that it may write anywhere.
 */
void print_dependence(FILE *file, const struct dependence *dependence);

#endif
