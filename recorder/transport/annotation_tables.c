#include "recorder/transport/annotation_tables.h"

#include "recorder/output/output.h"

#include <assert.h>
#include <string.h>

static struct annotation_table *directory_of(const struct annotation_tables *tables) {
    return (struct annotation_table *)tables->memory;
}

void annotation_tables_init(struct annotation_tables *tables, char *memory) {
    *tables = (struct annotation_tables){memset(memory, 0, (size_t)FIRST_TABLE * TABLE_UNIT),
                                         PTHREAD_MUTEX_INITIALIZER, FIRST_TABLE};
    directory_of(tables)->capacity = DIRECTORY_CAPACITY;
}

uint32_t annotation_tables_add(void *tables, const struct annotation_table *table) {
    struct annotation_tables *all = tables;
    size_t size = sizeof *table + table->capacity * sizeof(struct annotation);
    uint32_t units = (uint32_t)((size + TABLE_UNIT - 1) / TABLE_UNIT);
    pthread_mutex_lock(&all->lock);
    uint32_t number = all->next_unit + units <= TABLES_BYTES / TABLE_UNIT ? all->next_unit : 0;
    all->next_unit += number ? units : 0;
    pthread_mutex_unlock(&all->lock);
    if (number)
        memcpy(all->memory + (size_t)number * TABLE_UNIT, table, size);
    return number;
}

void annotation_tables_list(struct annotation_tables *tables, uint64_t first_pc, uint32_t number) {
    assert(number == NO_TABLE || number >= FIRST_TABLE);
    uint64_t key = annotation_key(THE_SITE_ITSELF, site_of_pc(first_pc));
    struct annotation_table *directory = directory_of(tables);
    pthread_mutex_lock(&tables->lock);
    struct annotation *entry =
        (struct annotation *)(directory + 1) + annotation_index(directory, key);
    if (entry->key || ++tables->listed_kernels <= DIRECTORY_CAPACITY / 2)
        *entry = (struct annotation){key, number + 1};
    else
        recording_failed("the program's graphs have more than %d different kernels",
                         DIRECTORY_CAPACITY / 2);
    pthread_mutex_unlock(&tables->lock);
}
