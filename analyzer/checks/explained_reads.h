/* A block alone cannot tell a read of unwritten memory from one that races with its write, or gets
 * the value through a flag. Such reads are dropped once the races are known. */
#ifndef RACETAPE_CHECKS_EXPLAINED_READS_H
#define RACETAPE_CHECKS_EXPLAINED_READS_H

#include "analyzer/base/ranges.h"
#include "analyzer/model/findings.h"

/* For the findings of one launch, with all its gaps and its candidate races. */
void mark_reads_in_doubt(struct findings *findings, uint32_t gaps, const struct ranges *candidates);

/* For the findings within all launches of one kernel. */
void drop_explained_reads(struct findings *findings);

#endif
