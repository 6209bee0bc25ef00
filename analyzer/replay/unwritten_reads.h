/* Reads of memory that nothing has written. In a warp's stream a run stands where it began, so only
 * its first repetition is judged there, and the others at the warp's next synchronising event. */
#ifndef RACETAPE_REPLAY_UNWRITTEN_READS_H
#define RACETAPE_REPLAY_UNWRITTEN_READS_H

#include "analyzer/interval/phase.h"
#include "analyzer/replay/written_bytes.h"

/* Anything less that is unwritten is likely to be padding. Structs with wide members are copied
 * through global memory, while the compiler joins loads of single words from shared arrays. */
enum {
    SHARED_WORD_BYTES = 4,
    GLOBAL_WORD_BYTES = 8,
};

/* Ready when zeroed. */
struct unwritten_reads {
    struct range shared; /* What is checked of it, as accesses name it. */
    struct written_bytes written;
    VECTOR(struct access) runs;
};

void unwritten_begin_block(struct unwritten_reads *reads, const struct launch_facts *facts);
void unwritten_take_access(struct unwritten_reads *reads, const struct phase *phase,
                           const struct access *access);
void unwritten_end_segment(struct unwritten_reads *reads, const struct phase *phase);
void unwritten_release(struct unwritten_reads *reads);

#endif
