/* The state of the rewriter within one function, and the operations from which the code for
 * every instruction is built.
 *
 * Each thread writes a log in its local memory. A stretch is code for which the thread writes
 * one entry of that log: a part of the function with one way in, which is either free of loops
 * or one innermost loop. An entry has a path and some cells. The path has a bit for each region
 * of the stretch, which is code that may be skipped. A cell holds a value that only the GPU
 * knows, mostly an address; accesses at fixed distances from one base share a cell. All that the
 * PTX already tells goes into the trace once, as the stretch's steps.
 *
 * A stretch that outgrows its entry is marked as failed, and its caller takes the attempt back.
 *
 * The added code computes a value of 64 bits in %rt_v, and one of 32 bits in %rt_w. */
#ifndef RACETAPE_REWRITE_REWRITER_H
#define RACETAPE_REWRITE_REWRITER_H

#include "racetape/logs.h"
#include "recorder/code/ptx/edits.h"
#include "recorder/code/ptx/function_summary.h"
#include "recorder/code/rewrite/rewrite.h"

/* What a value is: an address in some space, or a number. */
enum form {
    FORM_GLOBAL,
    FORM_GENERIC,
    FORM_SHARED, /* This and the later ones are narrow: they have 32 bits. */
    FORM_CLUSTER,
    FORM_NUMBER,
};

/* The register or symbol from which a value is a fixed distance. */
struct base {
    const struct reg *reg;
    uint32_t version;
    struct text name; /* If it is no register. */
    enum form form;
};

struct cell {
    struct base base; /* Zero for a cell that is not shared. */
    int64_t anchor;   /* The distance of its value from the base. */
    uint32_t region;  /* The one that stored it last. */
    bool is_narrow, is_conditional;
    bool is_varying;             /* From round to round of a folded loop; then it has a stride. */
    const struct lookup *lookup; /* If it is 0 for redundant accesses; see redundant_accesses.h. */
    bool shows_access; /* It is also 0 where its only access is skipped, which then needs no bit. */
};

/* Stores from one base and source line, whose lanes may all store the same. */
struct store_group {
    uint32_t cell, region, bit;
    int64_t file, line;
    size_t check; /* The edit after its last store. */
};

enum stretch_mode {
    STRETCH_ACYCLIC,
    STRETCH_FOLDED, /* A loop. Its rounds share an entry while path and strides stay the same. */
    STRETCH_SPIN,   /* A loop that only repeats strong accesses, and counts as one round. */
};

struct stretch {
    uint32_t number;
    enum stretch_mode mode;
    bool has_failed;       /* It is too large, or its mode cannot have one of its cells. */
    uint32_t head;         /* The region that always runs. */
    uint32_t bits, length; /* How many path bits and cells it has. */
    uint32_t strides;      /* Their cells follow the others, from the second round on. */
    uint32_t steps;
    bool is_first; /* No entry can be open before it. */
    struct cell cells[RT_ENTRY_CELLS];
    struct store_group groups[RT_PATH_BITS];
    uint32_t group_count;
    uint32_t strong_reads, strong_writes, fences, tickets, others; /* Counts of its instructions. */
    size_t opening; /* The edit that will open its entry. */
};

struct region {
    uint32_t number;
    uint32_t bit; /* 1 + its position in the path, or 0 while it has no step. */
};

/* The last numbers given out in the module. */
struct numbering {
    uint32_t stretches, sites, labels, regions;
};

/* Rewrites one function. */
struct rewriter {
    struct arena *arena;
    const struct module *module;
    const struct function *function;
    const struct function_summary *summaries, *summary; /* Of all functions, and of this one. */
    struct plan *plan;
    struct function_plan *planned;
    struct edits *edits;
    struct numbering *numbering;
    const struct planned_place **places; /* For each location, once it is needed. */
    const struct rewrite_options *options;
    bool probes_barriers;
    struct lookups *lookups; /* May be NULL. */

    struct stretch *stretch; /* NULL if no entry is open. */
    const void *loop;        /* The header, while the stretch is a loop. */
    struct region region;
    const struct statement *statement;
    struct text around; /* The statement, or the whole of a call. */
    enum side side;     /* Where code goes. */
};

static inline const struct semantics *semantics_at(const struct rewriter *rewriter,
                                                   const struct statement *statement) {
    return &rewriter->summary->semantics[statement - rewriter->function->statements.items];
}

/* A weak access orders nothing, so it is dropped if only the other space is recorded. */
enum kind kind_to_record(const struct rewriter *rewriter, const struct statement *statement);

/* Makes it the current statement. */
void move_to(struct rewriter *rewriter, const struct statement *statement, enum side side);

/* With the stores of its parameters and the loads of its results, which nothing may separate. */
struct call_sequence {
    const struct statement *first, *end;
};

struct call_sequence sequence_of_call(const struct function *function,
                                      const struct statement *call);

/* Adds code at the current side of the current statement, and returns the edit's number. */
size_t emit(struct rewriter *rewriter, const char *format, ...) PRINTF_LIKE(2);
/* The same for code that runs only if the statement's guard holds. */
size_t emit_guarded(struct rewriter *rewriter, const char *code);
/* At the start of the function's body. */
size_t emit_prologue(const struct rewriter *rewriter, const char *code);
const char *new_label(struct rewriter *rewriter);

void begin_region(struct rewriter *rewriter);

/* What is added between these two is a region that runs only if the predicate has that value. */
struct condition {
    const char *end;
    struct region outer;
};
struct condition begin_condition(struct rewriter *rewriter, struct text predicate, bool value);
void end_condition(struct rewriter *rewriter, struct condition condition);

/* Returns 1 + the position of a new bit of the path. */
uint32_t new_bit(struct rewriter *rewriter);
const char *code_to_set_bit(const struct rewriter *rewriter, uint32_t bit);

/* Only an address may vary from round to round of a folded loop. */
uint32_t new_cell(struct rewriter *rewriter, enum form form, bool is_invariant);

/* From %rt_w if it is narrow, and else from %rt_v. */
void store_cell(struct rewriter *rewriter, uint32_t cell);

/* The cell that holds a cell's stride, or 0. The stretch must have all its cells. */
uint32_t stride_cell_of(const struct stretch *stretch, uint32_t cell);

/* `location` is as in a statement. The result outlives the module, and is NULL for 0. */
const struct planned_place *place_of(struct rewriter *rewriter, uint32_t location);

/* Makes the current statement a site, and returns its key. */
uint64_t add_site(struct rewriter *rewriter, struct rt_site site);
void add_step(struct rewriter *rewriter, struct rt_step step);

#endif
