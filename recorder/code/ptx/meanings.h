/* What an instruction means under the PTX memory model. */
#ifndef RACETAPE_PTX_MEANINGS_H
#define RACETAPE_PTX_MEANINGS_H

#include "racetape/records.h"
#include "recorder/code/ptx/module.h"

enum kind {
    KIND_HARMLESS,
    KIND_CALL,
    KIND_END,
    KIND_TEXTURE,
    KIND_REGISTER_HINT,
    KIND_ACCESS, /* From here on, an instruction has steps. */
    KIND_MATRIX_ROWS,
    KIND_MATRIX_TILE,
    KIND_PRODUCT,
    KIND_COPY,
    KIND_BULK_COPY,
    KIND_TENSOR_COPY,
    KIND_REMOTE_STORE,
    KIND_GROUP,
    KIND_FENCE,
    KIND_BARRIER,
    KIND_SYNCWARP,
    KIND_CLUSTER_BARRIER,
    KIND_MBARRIER,
    KIND_GRID,
    KIND_COUNT,
};

struct meaning {
    enum kind kind;
    enum rt_operation operation; /* The rest is for KIND_ACCESS and KIND_FENCE. */
    enum rt_space space;
    enum rt_scope scope;
    bool releases, acquires;
    bool reads_strongly, writes_strongly;
};

/* Refuses an instruction that it does not know. */
struct meaning meaning_of(const struct arena *arena, const struct statement *statement);

enum rt_space space_of_instruction(const struct statement *statement);

unsigned vector_length(const struct statement *statement);

/* Of the last type among its modifiers. */
unsigned type_bits(const struct statement *statement);

/* The operand, which must be there. */
const struct operand *operand_at(const struct arena *arena, const struct statement *statement,
                                 size_t index);

_Noreturn void refuse_instruction(const struct arena *arena, const struct statement *statement);

#endif
