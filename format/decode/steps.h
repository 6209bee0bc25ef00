/* What the decoder knows of a kernel's code: its sites, and the steps that give logs their meaning.
 *
 * The inline engine cuts a kernel into stretches: regions without a loop, or bodies of simple
 * loops. A thread logs one entry for each stretch that it runs, with only the values that vary,
 * called cells. The steps of the stretch hold the rest: each is one access or synchronisation, and
 * names the cells from which its event is computed. racetape-trace(5) has the rules.
 *
 * The cells and path bits that a step in the table names are within the limits of an entry. */
#ifndef RACETAPE_DECODE_STEPS_H
#define RACETAPE_DECODE_STEPS_H

#include "racetape/logs.h"
#include "racetape/records.h"
#include "support/map.h"
#include "support/vector.h"

#define NO_SITE UINT32_MAX

enum {
    MAX_LOGGED_OPERANDS = RT_TENSOR_COORDINATES + RT_TENSOR_DIMENSIONS,
};

/* The fields of struct rt_step, in less room. */
struct log_step {
    uint32_t key;
    uint32_t site; /* As find_site gives it for the key. */
    uint32_t lanes;
    uint32_t argument;
    int32_t offset;
    uint16_t bytes, flags;
    uint8_t kind, condition_bit, same_value_bit;
    uint8_t address_cell, stride_cell, argument_cell, operand_cell, operand_count;
    bool is_for_whole_warp; /* A collective whose mask always names all lanes. */

    /* The owner may set these, to pass over steps cheaply. A segment is a series of accesses with
     * the same traits, which the log decoder can skip as one. */
    uint8_t traits;
    uint32_t segment_steps; /* From this step to the end of its segment; 0 outside one. */
    uint32_t segment_cells; /* The cells that those steps read, as a mask. */
};

struct log_stretch {
    VECTOR(struct log_step) steps;
    uint32_t stride_cells; /* As a mask. Those that an entry lacks are 0. */
    uint32_t cells;        /* How many an entry must have. */
    /* As masks: those that are the addresses of plain global accesses, and those with other uses.
     */
    uint32_t address_cells, other_cells;
    bool repeats, has_collectives;
    bool has_unique_events; /* With tickets, or with addresses of the heap. */
    bool needs_order;       /* Its rounds must be decoded one by one, and not as runs. */
};

/* Empty when zeroed. */
struct code_table {
    struct map site_index; /* Filled by the owner: from a key to 1 + the index of its site. */
    VECTOR(struct log_stretch) stretches;
    struct map stretch_index; /* From a stretch's number to 1 + its index. */
    uint64_t step_count;
    bool waits_for_grid;
};

/* False if memory runs out. An invalid step is left out, so that `step_count` falls short of what
 * the kernel's record says. */
bool code_table_add_step(struct code_table *table, const struct rt_step *record);
void code_table_release(struct code_table *table);

/* An index into the owner's sites, or NO_SITE. */
static inline uint32_t find_site(const struct code_table *table, uint64_t key) {
    return map_get(&table->site_index, key) - 1;
}

/* The stretch that an entry's first word names, or NULL. */
static inline const struct log_stretch *stretch_of_header(const struct code_table *table,
                                                          uint64_t header) {
    uint32_t place = map_get(&table->stretch_index, rt_unpack(header, RT_ENTRY_STRETCH));
    return place ? &table->stretches.items[place - 1] : NULL;
}

#endif
