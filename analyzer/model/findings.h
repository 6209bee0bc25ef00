/* Hazards as data. One finding stands for a class, a space and two locations with their roles. */
#ifndef RACETAPE_MODEL_FINDINGS_H
#define RACETAPE_MODEL_FINDINGS_H

#include "analyzer/model/locations.h"

#include <stdbool.h>

enum hazard_class {
    CLASS_RACE,
    CLASS_BARRIER,
    CLASS_API,
    CLASS_UNINIT,
    CLASS_BOUNDS,
    CLASS_LEAK,
};

enum {
    CLASS_COUNT = CLASS_LEAK + 1,
};

enum severity {
    SEVERITY_NONE,
    SEVERITY_INFO,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* The smallest group that holds both threads. */
enum reach {
    REACH_WARP,
    REACH_BLOCK,
    REACH_GRID, /* Also for a hazard with one side. */
    REACH_PROCESS,
    REACH_COUNT,
};

/* The part that a location plays in a finding. */
struct party {
    uint32_t location;
    bool writes;
};

static inline bool is_same_party(struct party a, struct party b) {
    return a.location == b.location && a.writes == b.writes;
}

struct finding_key {
    uint8_t class_id, space;
    struct party parties[2]; /* In any order. */
};

/* One of the two accesses or calls of a witness. */
struct side {
    struct party party; /* That of its instruction or call, whatever the finding's key has. */
    uint32_t frame;
    uint32_t block, thread;
    const struct launch *launch; /* NULL for a call. */
    const char *work;            /* Such as "copy", for an access that has no event. */
};

/* What a witness may give as its cause. The database and shards hold these texts. */
#define CAUSE_PROXY_FENCE "missing proxy fence"
#define CAUSE_VOLATILE "volatile orders nothing"
#define CAUSE_ONE_VALUE "both store the same value"
#define CAUSE_DISCARDED "the compiler has added the load, and may discard its value"
#define CAUSE_MIXED_SIZES "atomics of different sizes"
#define CAUSE_NON_COHERENT "non-coherent load of what the launch writes"
#define CAUSE_MBARRIER_SETUP "mbarrier used beside its init"
#define CAUSE_EXIT "the block may have exited"
#define CAUSE_UNNAMED_LANE "a lane takes part that the mask does not name"
#define CAUSE_ABSENT_LANE "the mask names a lane that does not take part"
#define CAUSE_ABSENT_SOURCE "a shuffle reads a lane that does not take part"
#define CAUSE_MISALIGNED "misaligned address"
#define CAUSE_LOCAL_MEMORY "outside local memory"
#define CAUSE_OVERRUN "overrun of the neighbouring allocation"
#define CAUSE_RECORD_STREAM "missing record_stream"
#define CAUSE_REUSE "the allocator has reused memory that was still in use"

/* One concrete occurrence of a finding. The database calls it an example. */
struct witness {
    enum severity severity; /* SEVERITY_NONE if there is no witness. */
    const char *kind;
    const char *call;            /* The API function that failed. */
    const struct launch *launch; /* The later one of two. */
    struct side sides[2];
    uint64_t address;
    const struct region *region;    /* If it need not be looked up from the launch. */
    uint64_t heap_start, heap_size; /* If the block took the memory from the device heap. */
    uint32_t heap_frame;
    const char *cause;            /* Where its class and kind alone would mislead. */
    const struct rt_clash *clash; /* Of its two lines, if their stored values were compared. */
    bool has_same_values;
    uint32_t fault_rank; /* Of a call that reports a kernel's fault, from 1 in the order of time. */
    bool is_in_doubt;    /* An unwritten read whose launch may have written the bytes after all. */
    bool is_in_workspace; /* Of a closed library's kernel, in memory that the library has for
                             itself. */
    struct explanation *explanation; /* Of a race's best witness. It lies in the results' pool. */
    bool is_swapped;                 /* Its sides have changed places since it was explained. */
};

static inline bool has_cause(const struct witness *witness, const char *cause) {
    return witness->cause && strcmp(witness->cause, cause) == 0;
}

/* A block's exit is a write of its shared memory, at no location. */
static inline const char *work_of_side(const struct witness *witness, const struct side *side) {
    return has_cause(witness, CAUSE_EXIT) && !side->party.location ? "exit" : side->work;
}

struct finding {
    struct finding_key key;
    uint64_t occurrences;
    struct witness witnesses[REACH_COUNT];
};

/* An unwritten read has no use for the other reaches. Until its kernel's races are known, this one
 * holds a read of bytes that no thread writes at all, which no race can explain. */
enum {
    CERTAIN_READ = REACH_BLOCK,
};

/* A finding occurs in work of this section. */
struct section_finding {
    uint64_t finding; /* Its number. */
    uint32_t section;
    enum severity severity; /* The worst there. */
};

struct section_findings {
    VECTOR(struct section_finding) list;
    struct map index;
};

/* Empty when zeroed. */
struct findings {
    VECTOR(struct finding) list;
    struct map index;
    struct section_findings sections; /* They may name findings that are elsewhere, or dropped. */
};

/* As borrowed_line. */
uint32_t line_borrowed_by(const struct locations *locations, const struct side *side);

/* For the key of a hazard that a launch's caller can cause: the side's own party, unless it borrows
 * a line. One operator of PyTorch then has a finding for each line that calls it. */
struct party party_at_line(struct locations *locations, const struct side *side);

/* One of the finding's witnesses. Where the key has a borrowed line, that is its side's frame. */
struct witness witness_at_lines(const struct locations *locations, const struct finding *finding,
                                const struct witness *witness);

uint64_t finding_number(const struct finding_key *key);

/* The finding, which counts once when it is new. Valid until the next one is added. */
struct finding *findings_note(struct findings *findings, const struct finding_key *key);

const struct witness *best_witness(const struct finding *finding);

/* Without `adding`, both describe the same occurrence. */
void findings_add(struct findings *into, const struct finding *source, bool adding);
void findings_merge(struct findings *into, const struct findings *from, bool adding);

/* Keeps the witness if it is the first for a hazard with one side. */
void findings_note_single(struct findings *findings, enum hazard_class class_id, uint8_t space,
                          const struct witness *witness);

/* Does nothing for section 0. */
void findings_note_section(struct findings *findings, const struct finding_key *key,
                           uint64_t section, enum severity severity);
void findings_merge_sections(struct findings *into, const struct findings *from);

void findings_release(struct findings *findings);

#endif
