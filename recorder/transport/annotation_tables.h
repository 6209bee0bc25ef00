/* The pinned memory from which a context's patches fetch their kernels' annotation tables
 * (abi/site_annotations.h), so that a launch needs no copy to the GPU. A table's number is its
 * offset in units of TABLE_UNIT, and tables are never removed. The memory starts with a directory,
 * in which the kernels of a graph look up their numbers by their addresses. */
#ifndef RACETAPE_TRANSPORT_ANNOTATION_TABLES_H
#define RACETAPE_TRANSPORT_ANNOTATION_TABLES_H

#include "recorder/abi/state.h"

#include <pthread.h>

struct annotation_tables {
    char *memory;
    pthread_mutex_t lock; /* Guards the rest, and the directory. */
    uint32_t next_unit;
    uint32_t listed_kernels;
};

/* `memory` has TABLES_BYTES bytes. */
void annotation_tables_init(struct annotation_tables *tables, char *memory);

/* Copies a table, and returns its number, or 0 if there is no room. */
uint32_t annotation_tables_add(void *tables, const struct annotation_table *table);

/* For a kernel in a graph, before each launch: another module may have had its address. */
void annotation_tables_list(struct annotation_tables *tables, uint64_t first_pc, uint32_t number);

#endif
