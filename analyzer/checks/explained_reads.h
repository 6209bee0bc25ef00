#ifndef RACETAPE_CHECKS_EXPLAINED_READS_H
#define RACETAPE_CHECKS_EXPLAINED_READS_H

#include "analyzer/model/recording.h"

/* A block alone cannot tell a read that is too early from one that races with its write, or gets it
 * through a flag. Once the kernel's races and suspects are known, this drops such reads, and those
 * of launches whose writes are in doubt. */
void drop_explained_reads(struct kernel *kernel);

#endif
