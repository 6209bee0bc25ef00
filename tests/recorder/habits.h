/* What a program may do to its process that makes life hard for a guest. */
#ifndef RACETAPE_TESTS_HABITS_H
#define RACETAPE_TESTS_HABITS_H

#include <stdbool.h>

/* False if there is no habit of that name. */
bool indulge(const char *name);

#endif
