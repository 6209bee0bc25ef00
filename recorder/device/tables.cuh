// Brings a kernel's note table to the GPU. Its first warp fetches it from pinned memory, since a
// copy by the host would have to be ordered before the launches in every stream and graph.
#ifndef RACETAPE_DEVICE_TABLES_CUH
#define RACETAPE_DEVICE_TABLES_CUH

#include "recorder/abi/site_annotations.h"
#include "recorder/device/slots.cuh"

enum presence {
    TABLE_ABSENT,
    TABLE_COMING,
    TABLE_PRESENT,
};

// False if the directory lacks the kernel.
DEVICE bool find_table(void *callback_data, uint64_t first_pc, uint32_t *number) {
    *number = (uint32_t)rt_unpack((uint64_t)callback_data, CALLBACK_TABLE);
    if (*number != SEE_DIRECTORY)
        return true;
    const char *directory = state_of(callback_data)->host_tables;
    *number =
        find_note((const struct note_table *)directory, THE_SITE_ITSELF, site_of_pc(first_pc));
    return (*number)--;
}

DEVICE struct note_table *table_at(struct device_state *state, uint32_t number) {
    return number ? (struct note_table *)((char *)state + number * TABLE_UNIT) : NULL;
}

DEVICE void copy_table(struct note_table *table, const struct note_table *original,
                       uint32_t lanes) {
    uint32_t capacity = original->capacity;
    for (uint32_t i = rank_of_lane(lanes, own_lane()); i < capacity; i += lane_count(lanes))
        ((uint4 *)(table + 1))[i] = ((const uint4 *)(original + 1))[i];
    table->capacity = capacity;
    table->signalled_barriers = original->signalled_barriers;
    table->signals_any_barrier = original->signals_any_barrier;
    __threadfence();
    converge(lanes);
    if (leads(lanes))
        atomicExch(&table->presence, TABLE_PRESENT);
}

OUT_OF_LINE void fetch_table(struct device_state *state, uint32_t number, uint32_t lanes) {
    struct note_table *table = table_at(state, number);
    volatile uint32_t *presence = &table->presence;
    bool is_first = leads(lanes) && *presence == TABLE_ABSENT &&
                    atomicCAS(&table->presence, TABLE_ABSENT, TABLE_COMING) == TABLE_ABSENT;
    const char *original = state->host_tables + number * TABLE_UNIT;
    if (__any_sync(lanes, is_first))
        copy_table(table, (const struct note_table *)original, lanes);
    while (*presence != TABLE_PRESENT)
        __nanosleep(LOCK_WAIT_NS);
    __threadfence_block(); // No cache holds an older state, since none has read the table yet.
    converge(lanes);
}

#endif
