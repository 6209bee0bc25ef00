/* Calls of the real NVTX, where the toolkit has its headers. */
#ifndef RACETAPE_TESTS_ANNOTATIONS_H
#define RACETAPE_TESTS_ANNOTATIONS_H

#include <stdbool.h>

/* `call` is push, pop, start or end. A name that starts with ~ goes as a wide string, one with #
 * as a registered one, and one with + in the attributes of an event; DOMAIN/NAME has a domain.
 * `end` takes the number of an earlier `start`, from 0. False for any other call. */
bool annotate(const char *call, char *name);

#endif
