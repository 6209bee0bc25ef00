/* The slow, obvious checker: for each byte every access to it, and for each thread all that precede
 * it. It reads the program's steps, and shares no logic with the encoder or the analyzer. */
#ifndef RACETAPE_TESTS_ORACLE_H
#define RACETAPE_TESTS_ORACLE_H

#include "analyzer/model/findings.h"
#include "tests/support/random_program.h"

enum {
    ORACLE_PARTIES = 2 * (PROGRAM_LINES + 1), /* Twice the line, plus one for a writer. */
    ORACLE_SPACES = RT_SPACE_GLOBAL + 1,      /* RT_SPACE_NONE holds divergent barriers. */
};

struct oracle_row {
    enum severity severities[REACH_COUNT];
    uint32_t blocks; /* A bit for each that has the hazard within itself. */
    bool lacks_proxy_fence, is_non_coherent;
    /* The first races with a transfer between the two, which may or may not stand for it. */
    bool may_show_past_transfer;
    /* Likewise with one before both, since a trace does not tell that it was not between them. */
    bool may_hide_behind_transfer;
};

struct verdict {
    struct oracle_row rows[ORACLE_SPACES][ORACLE_PARTIES][ORACLE_PARTIES]; /* Lower party first. */
    uint32_t out_of_bounds;      /* Parties that reach beyond the block's shared memory. */
    uint32_t never_written;      /* Those that read a word of it which no thread writes at all. */
    uint32_t not_written_before; /* Those that read one with no write ordered before. */
    /* Those that a block's exit need not follow, and of them those at bytes that are written. */
    uint32_t outlast_exit, outlast_with_value;
};

void oracle_judge(const struct program *program, bool always_acquires, struct verdict *verdict);

/* Whether that thread accessed that byte, as that party. */
bool oracle_confirms(const struct program *program, enum rt_space space, uint64_t address,
                     uint32_t party, const struct side *side);

#endif
