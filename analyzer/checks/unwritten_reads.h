/* Reads of memory that nothing has written. In a warp's stream a run stands where it began, so only
 * its first repetition is judged there, and the others at the warp's next synchronising event. */
#ifndef RACETAPE_CHECKS_UNWRITTEN_READS_H
#define RACETAPE_CHECKS_UNWRITTEN_READS_H

#include "analyzer/checks/phase.h"
#include "analyzer/checks/written_bytes.h"

/* Ready when zeroed. */
struct unwritten_reads {
    struct range shared; /* What is checked of it, as accesses name it. */
    struct written_bytes written;
    VECTOR(struct access) runs;
};

void unwritten_begin_block(struct unwritten_reads *reads, const struct launch *launch);
void unwritten_take_access(struct unwritten_reads *reads, const struct phase *phase,
                           const struct access *access);
void unwritten_end_segment(struct unwritten_reads *reads, const struct phase *phase);
void unwritten_release(struct unwritten_reads *reads);

/* A block alone cannot tell a read that is too early from one that races with its write, or gets it
 * through a flag. Once the kernel's races and suspects are known, this drops such reads, and those
 * of launches whose writes are in doubt. */
void drop_explained_reads(struct kernel *kernel);

#endif
