/* How racetape tells the recorder about the sides of a race, for `--values-at` and `confirm`. A
 * place is a source line or, without one, an instruction. Its number is a hash that both a database
 * and a later recording can compute, so two places may share one. */
#ifndef RACETAPE_SUPPORT_PLACES_H
#define RACETAPE_SUPPORT_PLACES_H

#include <stdint.h>

/* Without a file or a line, the instruction's offset counts. */
uint32_t place_number(const char *file, uint64_t line, uint64_t offset);

/* The options by which racetape hands these to its launcher. Each takes decimal numbers with commas
 * between them: places, or the fields below. */
#define COMPARE_OPTION "internal-compare"
#define DELAY_OPTION "internal-delay"

enum side_field {
    SIDE_PLACE,
    SIDE_WRITES,
    SIDE_LAUNCH, /* Its id in its process. */
    SIDE_BLOCK,
    SIDE_THREAD,
    SIDE_FIELDS,
};

enum delay_field {
    DELAY_SIDE, /* 0 or 1 */
    DELAY_NANOSECONDS,
    DELAY_IS_SHARED,
    DELAY_ADDRESS,
    DELAY_SIDES,
    DELAY_FIELDS = DELAY_SIDES + 2 * SIDE_FIELDS,
};

#endif
