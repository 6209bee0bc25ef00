#ifndef RACETAPE_CHECKS_BETWEEN_LAUNCHES_H
#define RACETAPE_CHECKS_BETWEEN_LAUNCHES_H

#include "analyzer/model/recording.h"

/* Races between launches are not looked for. This marks as unchecked each launch that could have
 * one: its footprint meets that of a launch which neither its stream nor the host has waited for.
 */
void mark_unordered_launches(struct process *process);

#endif
