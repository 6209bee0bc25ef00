/* Keeps off the bus what repeats from block to block.
 *
 * In a large launch, the warps of four blocks leave their logs in the launch's ledger. Any other
 * warp extrapolates those of its namesakes to its own block, cell by cell. If that gives exactly
 * its own log, it sends nothing. Every thread counts itself off, and the last one tells the host
 * how many stayed silent. Reading a ledger too early or from a stale cache can only make a warp
 * speak. */
#ifndef RACETAPE_DEVICE_LESSONS_H
#define RACETAPE_DEVICE_LESSONS_H

#include "recorder/device/log_packets.h"

enum {
    NO_LESSON = 1,
    LEDGER_WAIT_NS = 200,
    TEACHER_WAIT_NS = 500,
    TEACHER_WAITS = 24,
    /* Only blocks that start about when their teachers do have to wait for them. */
    EARLY_THREADS = 1 << 19,
};

#define COUNT_ENDED 0, 32
#define COUNT_SILENT 32, 32

DEVICE uint64_t blocks_of_launch(const struct thread_place *place) {
    return (uint64_t)place->grid[0] * (place->grid[1] * place->grid[2]);
}

DEVICE bool has_ledger(const struct thread_place *place, uint32_t fewest_threads) {
    uint64_t blocks = blocks_of_launch(place);
    return blocks >= LEDGER_COUNTERS && blocks <= UINT32_MAX &&
           blocks * place->threads >= fewest_threads && blocks * place->threads <= UINT32_MAX;
}

DEVICE uint32_t ledger_owned_by(const struct ledgers *ledgers, uint32_t lanes, uint64_t owner,
                                uint64_t start) {
    ROLLED
    for (uint32_t i = 0; i < LEDGER_COUNT; i++)
        if (ballot(lanes, read_cached(&ledgers->owners[(start + i) % LEDGER_COUNT]) == owner))
            return (uint32_t)(start + i) % LEDGER_COUNT;
    return LEDGER_COUNT;
}

/* Launches that have ledgers wait for nothing, so one will come free. */
OUT_OF_LINE uint32_t claim_ledger(struct ledgers *ledgers, uint32_t lanes, uint64_t name) {
    for (;; pause_for(LEDGER_WAIT_NS), refresh()) {
        uint32_t index = ledger_owned_by(ledgers, lanes, name, name);
        if (index < LEDGER_COUNT)
            return index;
        if (ballot(lanes, read_cached(&ledgers->lock)) ||
            ballot(lanes, exchange_if(is_first(lanes), &ledgers->lock, 1)))
            continue;
        refresh();
        index = ledger_owned_by(ledgers, lanes, name, name);
        index = index < LEDGER_COUNT ? index : ledger_owned_by(ledgers, lanes, 0, name);
        if (index < LEDGER_COUNT)
            write_if(is_first(lanes), &ledgers->owners[index], name);
        refresh();
        write_if(is_first(lanes), &ledgers->lock, 0);
    }
}

DEVICE uint32_t find_ledger(struct ledgers *ledgers, uint32_t lanes, uint64_t name) {
    return ballot(lanes, read_cached(&ledgers->owners[name % LEDGER_COUNT]) == name)
               ? (uint32_t)(name % LEDGER_COUNT)
               : claim_ledger(ledgers, lanes, name);
}

/* Added to each cell of a lesson, so that one of another launch predicts nothing. */
DEVICE uint64_t salt_of(uint64_t name) {
    return name * UINT64_C(0x9e3779b97f4a7c15);
}

OUT_OF_LINE void teach(struct lesson *lesson, unsigned teacher, uint32_t lanes, uint32_t log,
                       uint32_t end, uint64_t form) {
    uint64_t salt = salt_of(this_thread().launch + 1);
    uint64_t *cell = &lesson->cells[0][teacher][this_lane()];
    if (form != NO_LESSON) {
        write_if(true, cell, end - log + salt);
        ROLLED
        for (uint32_t at = log; at < end; at += CELL_BYTES)
            write_if(true, cell += RT_TEACHERS * RT_WARP_LANES, read_cell_if(true, at) + salt);
    }
    refresh();
    if (ballot(lanes, true) && is_first(lanes))
        write_if(true, &lesson->forms[teacher], form);
    refresh();
}

/* 0 while a teacher that is needed has not ended. Their packets must differ only in their bases. */
DEVICE uint64_t common_form(const struct lesson *lesson, int32_t x, int32_t y, int32_t z) {
    uint64_t form = read_cached(&lesson->forms[0]);
    uint64_t along_x = x ? read_cached(&lesson->forms[1]) : form;
    uint64_t along_y = y ? read_cached(&lesson->forms[2]) : form;
    uint64_t along_z = z ? read_cached(&lesson->forms[3]) : form;
    if (!form || !along_x || !along_y || !along_z)
        return 0;
    return form == along_x && form == along_y && form == along_z ? form : (uint64_t)NO_LESSON;
}

DEVICE bool is_taught(const struct lesson *lesson, uint32_t lanes, int32_t x, int32_t y,
                      int32_t z) {
    uint64_t form = common_form(lesson, x, y, z);
    if (ballot(lanes, !form)) {
        struct thread_place place = this_thread();
        uint32_t waits = block_number(&place) * place.threads < EARLY_THREADS ? TEACHER_WAITS : 0;
        ROLLED
        for (uint32_t round = 0; round <= waits && ballot(lanes, !form); round++) {
            if (round)
                pause_for(TEACHER_WAIT_NS);
            refresh();
            form = common_form(lesson, x, y, z);
        }
    }
    return !ballot(lanes, form <= NO_LESSON);
}

DEVICE bool follows_lesson(const struct lesson *lesson, uint32_t lanes, uint32_t log, uint32_t end,
                           int32_t x, int32_t y, int32_t z) {
    uint64_t salt = salt_of(this_thread().launch + 1);
    const uint64_t *cell = &lesson->cells[0][0][this_lane()];
    uint64_t difference = read_cached(cell) - salt - (end - log);
    UNROLLED_TWICE
    for (uint32_t at = log; at < end; at += CELL_BYTES) {
        cell += RT_TEACHERS * RT_WARP_LANES;
        uint64_t origin = read_cached(cell);
        uint64_t expected = origin + (read_cached(cell + RT_WARP_LANES) - origin) * (uint64_t)x;
        if (y)
            expected += (read_cached(cell + 2 * RT_WARP_LANES) - origin) * (uint64_t)y;
        if (z)
            expected += (read_cached(cell + 3 * RT_WARP_LANES) - origin) * (uint64_t)z;
        difference |= expected - salt - read_cell_if(true, at);
    }
    return !ballot(lanes, difference != 0);
}

DEVICE void send_rest(struct device_ring *ring, uint64_t silent) {
    uint64_t start = reserve_together(ring, 1U << this_lane(), RING_ALIGN_WORDS);
    uint64_t header = first_header_word(RT_PACKET_REST, RT_LOG_HEADER_WORDS, false);
    ROLLED
    for (uint64_t at = start; at < start + RING_ALIGN_WORDS; at++)
        write_if(true, &ring->words[at & (ring->capacity - 1)],
                 (at == start       ? header
                  : at == start + 2 ? silent
                                    : 0) |
                     ring_lap_bit(at, ring->capacity));
}

/* Called by one lane. */
OUT_OF_LINE void close_counter(struct device_ring *ring, struct ledgers *ledgers, uint32_t index,
                               uint64_t silent) {
    struct ledger *ledger = &ledgers->list[index];
    uint64_t added = rt_pack(1, COUNT_ENDED) | rt_pack(silent, COUNT_SILENT);
    refresh();
    uint64_t total = fetch_and_add_if(true, &ledger->total, added) + added;
    if (rt_unpack(total, COUNT_ENDED) < LEDGER_COUNTERS)
        return;
    if (rt_unpack(total, COUNT_SILENT))
        send_rest(ring, rt_unpack(total, COUNT_SILENT));
    write_if(true, &ledger->total, 0);
    ROLLED
    for (uint32_t i = 0; i < RT_BLOCK_WARPS * RT_TEACHERS; i++)
        write_if(true, &ledger->lessons[i / RT_TEACHERS].forms[i % RT_TEACHERS], 0);
    refresh();
    write_if(true, &ledgers->owners[index], 0);
}

/* Called by one lane. One counter would take too long to serve all warps. */
DEVICE void count_off(struct device_ring *ring, struct ledgers *ledgers, uint32_t index,
                      uint32_t threads, bool is_silent) {
    struct thread_place place = this_thread();
    uint32_t which = (uint32_t)block_number(&place) % LEDGER_COUNTERS;
    uint64_t *counter = &ledgers->list[index].counters[which][0];
    uint64_t added = rt_pack(threads, COUNT_ENDED) | rt_pack(is_silent ? threads : 0, COUNT_SILENT);
    uint64_t count = fetch_and_add_if(true, counter, added) + added;
    uint32_t blocks = ((uint32_t)blocks_of_launch(&place) - which - 1) / LEDGER_COUNTERS + 1;
    if ((uint32_t)count != blocks * place.threads)
        return;
    write_if(true, counter, 0);
    close_counter(ring, ledgers, index, rt_unpack(count, COUNT_SILENT));
}

/* The lanes exit. `is_whole`: this lane has sent nothing before. */
DEVICE void finish_logs(struct device_ring *ring, struct ledgers *ledgers, uint32_t lanes,
                        uint32_t log, uint32_t end, bool is_whole) {
    struct thread_place place = this_thread();
    uint32_t warp = place.thread / RT_WARP_LANES;
    uint32_t threads = place.threads - warp * RT_WARP_LANES;
    is_whole &= end - log < LESSON_CELLS * CELL_BYTES;
    is_whole = lane_count(ballot(lanes, is_whole)) ==
               (threads < RT_WARP_LANES ? threads : (uint32_t)RT_WARP_LANES);
    int32_t x = (int32_t)(place.block[0] - rt_origin(place.grid[0]));
    int32_t y = (int32_t)(place.block[1] - rt_origin(place.grid[1]));
    int32_t z = (int32_t)(place.block[2] - rt_origin(place.grid[2]));
    unsigned teacher = rt_teacher_at(x, y, z);
    uint32_t index = find_ledger(ledgers, lanes, place.launch + 1);
    struct lesson *lesson = &ledgers->list[index].lessons[warp];
    bool is_silent = is_whole && teacher == RT_TEACHERS && is_taught(lesson, lanes, x, y, z) &&
                     follows_lesson(lesson, lanes, log, end, x, y, z);
    uint64_t form = NO_LESSON;
    if (teacher < RT_TEACHERS) {
        form = is_whole ? send_logs(NULL, lanes, log, end, true, RT_PACKET_LESSON) : form;
        teach(lesson, teacher, lanes, log, end, form);
    }
    if (!is_silent)
        send_logs(ring, lanes, log, end, true,
                  form == NO_LESSON ? RT_PACKET_LOG : RT_PACKET_LESSON);
    if (is_first(lanes))
        count_off(ring, ledgers, index, lane_count(lanes), is_silent);
}

#endif
