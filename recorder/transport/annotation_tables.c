#include "recorder/transport/annotation_tables.h"

#include "recorder/output/output.h"

#include <string.h>

static struct note_table *directory_of(const struct note_tables *tables) {
    return (struct note_table *)tables->memory;
}

void note_tables_init(struct note_tables *tables, char *memory) {
    *tables = (struct note_tables){memset(memory, 0, (size_t)FIRST_TABLE * TABLE_UNIT),
                                   PTHREAD_MUTEX_INITIALIZER, FIRST_TABLE};
    directory_of(tables)->capacity = DIRECTORY_CAPACITY;
}

uint32_t note_tables_keep(void *tables, const struct note_table *table) {
    struct note_tables *keeper = tables;
    size_t size = sizeof *table + table->capacity * sizeof(struct note);
    uint32_t units = (uint32_t)((size + TABLE_UNIT - 1) / TABLE_UNIT);
    pthread_mutex_lock(&keeper->lock);
    uint32_t number =
        keeper->next_unit + units <= TABLES_BYTES / TABLE_UNIT ? keeper->next_unit : 0;
    keeper->next_unit += number ? units : 0;
    pthread_mutex_unlock(&keeper->lock);
    if (number)
        memcpy(keeper->memory + (size_t)number * TABLE_UNIT, table, size);
    return number;
}

void note_tables_list(struct note_tables *tables, uint64_t first_pc, uint32_t number) {
    uint64_t key = note_key(THE_SITE_ITSELF, site_of_pc(first_pc));
    struct note_table *directory = directory_of(tables);
    pthread_mutex_lock(&tables->lock);
    struct note *note = (struct note *)(directory + 1) + note_index(directory, key);
    if (note->key || ++tables->listed_kernels <= DIRECTORY_CAPACITY / 2)
        *note = (struct note){key, number + 1};
    else
        recording_failed("the program's graphs have more than %d different kernels",
                         DIRECTORY_CAPACITY / 2);
    pthread_mutex_unlock(&tables->lock);
}
