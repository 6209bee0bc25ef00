/* The pinned memory from which a context's patches fetch their kernels' note tables. */
#ifndef RACETAPE_TRANSPORT_ANNOTATION_TABLES_H
#define RACETAPE_TRANSPORT_ANNOTATION_TABLES_H

#include "recorder/abi/state.h"

#include <pthread.h>

struct note_tables {
    char *memory;
    pthread_mutex_t lock; /* Guards the rest, and the directory. */
    uint32_t next_unit;
    uint32_t listed_kernels;
};

/* `memory` has TABLES_BYTES bytes. */
void note_tables_init(struct note_tables *tables, char *memory);

/* Copies a table, and returns its number, or 0 if there is no room. */
uint32_t note_tables_keep(void *tables, const struct note_table *table);

/* For a kernel in a graph, before each launch: another module may have had its address. */
void note_tables_list(struct note_tables *tables, uint64_t first_pc, uint32_t number);

#endif
