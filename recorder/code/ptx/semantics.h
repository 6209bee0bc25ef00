/* What a PTX instruction does under the PTX memory model.
 *
 * A module with an instruction that is not known here is refused, and goes to the binary engine.
 * A new instruction that touches no shared or global memory and orders nothing joins a list of
 * irrelevant opcodes in semantics.c. Any other gets a row in its table of kinds, and a new kind
 * gets a function in recorder/code/rewrite/steps.c and a case in lowered_effects.c beside it. */
#ifndef RACETAPE_PTX_SEMANTICS_H
#define RACETAPE_PTX_SEMANTICS_H

#include "racetape/records.h"
#include "recorder/code/ptx/parser.h"

enum kind {
    KIND_IRRELEVANT, /* It touches no memory that threads share, and orders nothing. */
    KIND_CALL,
    KIND_END,
    KIND_TEXTURE,
    KIND_REGISTER_HINT,
    KIND_ACCESS,      /* This kind and all later ones are recorded. */
    KIND_MATRIX_ROWS, /* ldmatrix, stmatrix */
    KIND_MATRIX_TILE, /* wmma */
    KIND_PRODUCT,     /* wgmma */
    KIND_COPY,
    KIND_BULK_COPY,
    KIND_TENSOR_COPY,
    KIND_REMOTE_STORE,
    KIND_GROUP, /* Commits or awaits a group of asynchronous operations. */
    KIND_FENCE,
    KIND_BARRIER,
    KIND_SYNCWARP,
    KIND_COLLECTIVE, /* A shuffle, vote, match or reduction. It orders nothing. */
    KIND_CLUSTER_BARRIER,
    KIND_MBARRIER,
    KIND_GRID, /* griddepcontrol */
    KIND_COUNT,
};

struct semantics {
    enum kind kind;
    enum rt_operation operation; /* The rest is for KIND_ACCESS and KIND_FENCE. */
    enum rt_space space;
    enum rt_scope scope;
    bool releases, acquires;
    bool reads_strongly, writes_strongly; /* Such that it may order other accesses. */
};

/* Refuses an instruction that it does not know. */
struct semantics semantics_of(const struct arena *arena, const struct statement *statement);

/* Whether it only computes, from its own thread's operands and carry flag. */
bool is_pure(const struct statement *statement);

enum rt_space space_of_instruction(const struct statement *statement);

unsigned vector_length(const struct statement *statement);

/* Of the last type among its modifiers. */
unsigned type_bits(const struct statement *statement);

/* Refuses the instruction if it lacks that operand. */
const struct operand *operand_at(const struct arena *arena, const struct statement *statement,
                                 size_t index);

_Noreturn void refuse_instruction(const struct arena *arena, const struct statement *statement);

#endif
