/* A probe is device code that runs before an access. Its tasks are to digest the stored values,
 * to send them for comparison, and to delay one side of a race. This module reads from the
 * launcher's variables which tasks this process has, and tells both engines at which sites. */
#ifndef RACETAPE_REWRITE_PROBE_TASKS_H
#define RACETAPE_REWRITE_PROBE_TASKS_H

#include "racetape/records.h"
#include "recorder/abi/probes.h"
#include "support/places.h"

#define DIGESTS_VARIABLE "RACETAPE_DIGESTS" /* Set or unset. */
#define COMPARE_VARIABLE "RACETAPE_COMPARE" /* These two are as in support/places.h. */
#define DELAY_VARIABLE "RACETAPE_DELAY"

/* False if memory runs out. */
bool probes_start(void);

/* Of enum probe; 0 in an ordinary recording. */
uint32_t probe_tasks(void);

uint64_t field_of_side(unsigned side, enum side_field field);
struct probe_state initial_probe_state(const struct side_sites *sides);

/* Fed with an instruction's places from the innermost on, it finds the one that reports name. */
struct place_finder {
    uint64_t offset;
    uint32_t number;
    bool has_any, is_final;
};

void consider_place(struct place_finder *finder, const char *file, uint64_t line);

bool is_compared(const struct rt_site *site, uint32_t place);
bool is_of_side(const struct rt_site *site, uint32_t place, unsigned side);

#endif
