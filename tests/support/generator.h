/* The steps that both kinds of random program are made of. */
#ifndef RACETAPE_TESTS_GENERATOR_H
#define RACETAPE_TESTS_GENERATOR_H

#include "tests/support/random_program.h"

/* Of one block. Sets are of lanes. */
struct generator {
    struct program *program;
    uint32_t block, warps;
    void (*add_work)(struct generator *generator, uint32_t warp, uint32_t lanes);
    uint32_t all[PROGRAM_WARPS], live[PROGRAM_WARPS];
};

/* Site flags that tell what a strong access is for, and its size; or some of that, or nothing. */
uint32_t random_use(enum rt_operation operation, enum rt_scope scope);

/* What a store stores, as struct rt_site has it. */
uint32_t random_value(void);

void begin_block(struct generator *generator);

/* Valid until the next is added. */
struct step *add_step(struct generator *generator, enum step_kind kind, uint32_t warp);

void add_syncwarp(struct generator *generator, uint32_t warp);

/* Each set of warps has a named barrier of its own. No set stands for the whole block. */
void add_barrier(struct generator *generator, uint32_t warps);
void add_exit(struct generator *generator, uint32_t warp, uint32_t lanes);
void add_copy_events(struct generator *generator, uint32_t warp);

#endif
