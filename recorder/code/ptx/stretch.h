/* A stretch is code that a thread logs in one entry: a part of a function without a loop, and with
 * one way in. Each conditional piece of it has a bit in the entry's path, and each value that its
 * steps need has a cell. Accesses at fixed distances from one base share a cell.
 *
 * The added code leaves a value of 64 bits in %rt_v, and one of 32 in %rt_w. */
#ifndef RACETAPE_PTX_STRETCH_H
#define RACETAPE_PTX_STRETCH_H

#include "racetape/logs.h"
#include "recorder/code/ptx/census.h"
#include "recorder/code/ptx/edits.h"
#include "recorder/code/rewrite/rewrite.h"

enum form {
    FORM_GLOBAL,
    FORM_GENERIC,
    FORM_SHARED, /* These are narrow. */
    FORM_CLUSTER,
    FORM_NUMBER,
};

/* What a value is a fixed distance from. */
struct root {
    const struct reg *reg;
    uint32_t version;
    struct text name; /* If it is no register. */
    enum form form;
};

struct cell {
    struct root root; /* Zero for a cell that is not shared. */
    int64_t anchor;   /* The distance of its value. */
    uint32_t piece;   /* That stored it last. */
    bool is_narrow, is_conditional;
    bool is_varying; /* Then it has a stride. */
};

/* Stores from one base and source line, whose lanes may all store the same. */
struct store_group {
    uint32_t cell, piece, bit;
    int64_t file, line;
    size_t check; /* The edit after its last store. */
};

enum stretch_mode {
    STRETCH_PLAIN,
    STRETCH_FOLDED, /* A loop, whose rounds share an entry while they keep path and strides. */
    STRETCH_SPIN,   /* A loop that only repeats strong accesses, and counts as one round. */
};

struct stretch {
    uint32_t number;
    enum stretch_mode mode;
    bool has_failed; /* It is too large, or not of its mode. */
    uint32_t head;   /* The piece that always runs. */
    uint32_t bits, length;
    uint32_t strides; /* Their cells follow the others, from the second round on. */
    bool is_first;    /* No entry can be open before it. */
    struct cell cells[RT_ENTRY_CELLS];
    struct store_group groups[RT_PATH_BITS];
    uint32_t group_count;
    uint32_t strong_reads, strong_writes, fences, tickets, others;
    size_t opening; /* The edit that will open its entry. */
};

struct piece {
    uint32_t number;
    uint32_t bit; /* 1 + its place, or 0 while it has no step. */
};

struct numbering {
    uint32_t stretches, sites, labels, pieces;
};

/* Rewrites one function. */
struct rewriter {
    struct arena *arena;
    const struct module *module;
    const struct function *function;
    const struct census *all, *census;
    struct plan *plan;
    struct function_plan *planned;
    struct edits *edits;
    struct numbering *numbering;
    const struct planned_place **places; /* For each origin, once it is needed. */
    const struct wishes *wishes;
    bool probes_barriers;

    struct stretch *stretch;
    const void *loop; /* While the stretch is one. */
    struct piece piece;
    const struct statement *statement;
    struct text around; /* The statement, or the whole of a call. */
    enum side side;     /* Where code goes. */
};

size_t emit(struct rewriter *rewriter, const char *format, ...) PRINTF_LIKE(2);
const char *new_label(struct rewriter *rewriter);

/* What follows runs only if the predicate has that value. */
struct condition {
    const char *end;
    struct piece outer;
};
struct condition begin_condition(struct rewriter *rewriter, struct text predicate, bool value);
void end_condition(struct rewriter *rewriter, struct condition condition);

/* 1 + the place of a new bit of the path. */
uint32_t new_bit(struct rewriter *rewriter);
const char *code_to_set_bit(const struct rewriter *rewriter, uint32_t bit);

/* Only an address may vary from round to round of a folded loop. */
uint32_t new_cell(struct rewriter *rewriter, enum form form, bool is_invariant);

/* From %rt_w if it is narrow, and else from %rt_v. */
void store_cell(struct rewriter *rewriter, uint32_t cell);

/* Once the stretch has all its cells. 0 if it has none. */
uint32_t stride_cell_of(const struct stretch *stretch, uint32_t cell);

/* Of the present statement. Returns its key. */
uint64_t add_site(struct rewriter *rewriter, struct rt_site site);
void add_step(struct rewriter *rewriter, struct rt_step step);

#endif
