/* Keeps off the bus what repeats from block to block.
 *
 * In a large launch, the warps of up to four blocks leave their logs in the launch's ledger, and
 * the last of each number makes a lesson of them: each cell at the origin, and its step along each
 * axis. Any other warp of that number extrapolates the lesson to its own block. If that gives
 * exactly its own log, it sends nothing. Every thread counts itself off, and the last one tells the
 * host how many stayed silent. A stale cache can only make a warp speak. */
#ifndef RACETAPE_DEVICE_LESSONS_H
#define RACETAPE_DEVICE_LESSONS_H

#include "recorder/device/log_packets.h"

enum {
    /* A smaller launch is over before its teachers are. It has a block for each counter. */
    FEWEST_TAUGHT_THREADS = LEDGER_COUNTERS * RT_BLOCK_WARPS * RT_WARP_LANES,
    /* Only blocks that start about when their teachers do wait for them. */
    EARLY_THREADS = 1 << 19,
    TEACHER_WAITS = 24,
    TEACHER_WAIT_NS = 500,
    LEDGER_WAIT_NS = 200,
};

#define COUNT_ENDED 0, 32
#define COUNT_SILENT 32, 32

struct distances {
    int32_t x, y, z;
};

DEVICE uint64_t blocks_of_launch(const struct thread_place *place) {
    uint32_t rows = place->grid[1] * place->grid[2];
    return (uint64_t)place->grid[0] * rows;
}

DEVICE bool has_ledger(const struct thread_place *place) {
    return blocks_of_launch(place) * place->threads - FEWEST_TAUGHT_THREADS <=
           UINT32_MAX - FEWEST_TAUGHT_THREADS;
}

DEVICE uint64_t name_of_launch(void) {
    return this_thread().launch + 1;
}

DEVICE struct distances distances_of(const struct thread_place *place) {
    struct distances distances = {(int32_t)(place->block[0] - rt_origin(place->grid[0])),
                                  (int32_t)(place->block[1] - rt_origin(place->grid[1])),
                                  (int32_t)(place->block[2] - rt_origin(place->grid[2]))};
    return distances;
}

DEVICE uint32_t ledger_owned_by(const struct ledgers *ledgers, uint32_t lanes, uint64_t owner) {
    ROLLED
    for (uint32_t i = 0; i < LEDGER_COUNT; i++) {
        uint32_t index = (uint32_t)(name_of_launch() + i) % LEDGER_COUNT;
        if (ballot(lanes, read_cached(&ledgers->owners[index]) == owner))
            return index;
    }
    return LEDGER_COUNT;
}

/* Launches that have ledgers wait for nothing, so one will come free. */
DEVICE uint32_t claim_ledger(struct ledgers *ledgers, uint32_t lanes) {
    for (;; pause_for(LEDGER_WAIT_NS), refresh()) {
        uint32_t index = ledger_owned_by(ledgers, lanes, name_of_launch());
        if (index < LEDGER_COUNT)
            return index;
        if (ballot(lanes, read_cached(&ledgers->lock)) ||
            ballot(lanes, exchange_if(is_first(lanes), &ledgers->lock, 1)))
            continue;
        refresh();
        index = ledger_owned_by(ledgers, lanes, name_of_launch());
        index = index < LEDGER_COUNT ? index : ledger_owned_by(ledgers, lanes, 0);
        if (index < LEDGER_COUNT)
            write_if(is_first(lanes), &ledgers->owners[index], name_of_launch());
        refresh();
        write_if(is_first(lanes), &ledgers->lock, 0);
    }
}

/* Added to each cell of a lesson, so that one of another launch predicts nothing. */
DEVICE uint64_t salt_of_launch(void) {
    return name_of_launch() * UINT64_C(0x9e3779b97f4a7c15);
}

/* As a mask. */
DEVICE uint32_t teachers_of(const struct thread_place *place) {
    return 1U | (place->grid[0] > 1 ? 2U : 0) | (place->grid[1] > 1 ? 4U : 0) |
           (place->grid[2] > 1 ? 8U : 0);
}

DEVICE uint64_t step_to(const struct lesson *lesson, uint32_t teachers, unsigned teacher,
                        uint32_t cell, uint64_t origin) {
    return teachers >> teacher & 1 ? read_fresh(&lesson->logs[teacher][cell][this_lane()]) - origin
                                   : 0;
}

/* The host extrapolates whole packets, so the teachers' must differ only in their bases. */
DEVICE void make_lesson(struct lesson *lesson, uint32_t lanes, uint32_t teachers, uint32_t cells) {
    uint64_t form = read_fresh(&lesson->forms[0]);
    bool is_sound = form != 0;
    ROLLED
    for (unsigned teacher = 1; teacher < RT_TEACHERS; teacher++)
        is_sound &= !(teachers >> teacher & 1) || read_fresh(&lesson->forms[teacher]) == form;
    ROLLED
    for (uint32_t cell = 0; is_sound && cell < cells; cell++) {
        uint64_t origin = read_fresh(&lesson->logs[0][cell][this_lane()]);
        int64_t x = (int64_t)step_to(lesson, teachers, 1, cell, origin);
        int64_t y = (int64_t)step_to(lesson, teachers, 2, cell, origin);
        int64_t z = (int64_t)step_to(lesson, teachers, 3, cell, origin);
        struct taught_cell *taught = &lesson->cells[cell][this_lane()];
        write_if(true, &taught->origin, origin + salt_of_launch());
        write_if(true, &taught->steps, (uint32_t)x | (uint64_t)y << 32);
        write_if(true, &lesson->steps_along_z[cell][this_lane()], (uint64_t)z + salt_of_launch());
        is_sound = x == (int32_t)x && y == (int32_t)y;
    }
    refresh();
    is_sound = !ballot(lanes, !is_sound);
    write_if(is_first(lanes), &lesson->state, is_sound ? name_of_launch() : ~name_of_launch());
}

/* A log's first cell here is its length. Returns the kind of packet that the teacher must send. */
DEVICE enum rt_packet_kind teach(struct lesson *lesson, unsigned teacher, uint32_t lanes,
                                 uint32_t log, uint32_t end, bool is_whole) {
    uint64_t form =
        is_whole ? send_for_some_lanes(NULL, lanes, log, end, true, RT_PACKET_LESSON) : 0;
    uint32_t cells = 1 + (end - log) / CELL_BYTES;
    ROLLED
    for (uint32_t cell = 0; form && cell < cells; cell++)
        write_if(true, &lesson->logs[teacher][cell][this_lane()],
                 cell ? read_cell(log + (cell - 1) * CELL_BYTES) : end - log);
    write_if(is_first(lanes), &lesson->forms[teacher], form);
    refresh();
    struct thread_place place = this_thread();
    uint32_t others = lane_count(teachers_of(&place)) - 1;
    if (!form)
        write_if(is_first(lanes), &lesson->state, ~name_of_launch());
    else if (ballot(lanes, true) && add_together(lanes, &lesson->arrivals, 1) == others)
        make_lesson(lesson, lanes, teachers_of(&place), cells);
    refresh();
    return form ? RT_PACKET_LESSON : RT_PACKET_LOG;
}

DEVICE bool waits_for_lesson(const struct lesson *lesson, uint32_t lanes) {
    struct thread_place place = this_thread();
    uint32_t waits = block_number(&place) * place.threads < EARLY_THREADS ? TEACHER_WAITS : 0;
    for (uint32_t round = 0;; round++) {
        uint64_t state = read_cached(&lesson->state);
        if (ballot(lanes, state != 0) || round > waits)
            return !ballot(lanes, state != name_of_launch());
        if (round)
            pause_for(TEACHER_WAIT_NS);
        refresh();
    }
}

DEVICE uint64_t difference_from(const struct lesson *lesson, uint32_t log, uint32_t end, int32_t x,
                                int32_t y, int32_t z) {
    uint64_t salt = salt_of_launch();
    const struct taught_cell *cell = &lesson->cells[0][this_lane()];
    const uint64_t *step_along_z = &lesson->steps_along_z[0][this_lane()];
    uint64_t difference = read_cached(&cell->origin) - salt - (end - log);
    UNROLLED_TWICE
    for (uint32_t at = log; at < end; at += CELL_BYTES) {
        struct taught_cell taught = read_taught_cell(cell += RT_WARP_LANES);
        uint64_t expected = multiply_add((int32_t)taught.steps, x, taught.origin);
        expected = multiply_add((int32_t)(taught.steps >> 32), y, expected);
        if (z)
            expected += (read_cached(step_along_z += RT_WARP_LANES) - salt) * (uint64_t)z;
        difference |= expected - salt - read_cell(at);
    }
    return difference;
}

/* The loop is much shorter for a flat grid. */
DEVICE bool follows_lesson(const struct lesson *lesson, uint32_t lanes, uint32_t log, uint32_t end,
                           struct distances to) {
    return !ballot(lanes, to.z ? difference_from(lesson, log, end, to.x, to.y, to.z)
                               : difference_from(lesson, log, end, to.x, to.y, 0));
}

DEVICE void send_rest(struct device_ring *ring, uint64_t silent) {
    uint64_t start = reserve_together(ring, 1U << this_lane(), RING_ALIGN_WORDS);
    uint64_t header = first_header_word(RT_PACKET_REST, RT_LOG_HEADER_WORDS, false);
    ROLLED
    for (uint32_t i = 0; i < RING_ALIGN_WORDS; i++)
        write_to_ring(true, ring, start + i, i == 0 ? header : i == 2 ? silent : 0);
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
    for (uint32_t warp = 0; warp * RT_WARP_LANES < this_thread().threads; warp++) {
        write_if(true, &ledger->lessons[warp].state, 0);
        write_if(true, &ledger->lessons[warp].arrivals, 0);
    }
    refresh();
    write_if(true, &ledgers->owners[index], 0);
}

/* One counter would take too long to serve all warps. */
DEVICE void count_off(struct device_ring *ring, struct ledgers *ledgers, uint32_t index,
                      uint32_t lanes, bool is_silent) {
    if (!is_first(lanes))
        return;
    struct thread_place place = this_thread();
    uint32_t which = (uint32_t)block_number(&place) % LEDGER_COUNTERS;
    uint64_t *counter = &ledgers->list[index].counters[which][0];
    uint64_t added = rt_pack(lane_count(lanes), COUNT_ENDED) |
                     rt_pack(is_silent ? lane_count(lanes) : 0, COUNT_SILENT);
    uint64_t count = fetch_and_add_if(true, counter, added) + added;
    uint32_t blocks = ((uint32_t)blocks_of_launch(&place) - which - 1) / LEDGER_COUNTERS + 1;
    if ((uint32_t)count != blocks * place.threads)
        return;
    write_if(true, counter, 0);
    close_counter(ring, ledgers, index, rt_unpack(count, COUNT_SILENT));
}

/* `has_flushed`: this lane has sent something before. */
DEVICE bool is_one_log(uint32_t log, uint32_t end, bool has_flushed) {
    return !has_flushed && end - log < LESSON_CELLS * CELL_BYTES;
}

OUT_OF_LINE void finish_in_any_case(struct device_ring *ring, struct ledgers *ledgers,
                                    uint32_t lanes, uint32_t log, uint32_t end, bool has_flushed) {
    struct thread_place place = this_thread();
    if (!has_ledger(&place)) {
        send_logs(ring, lanes, log, end, true, RT_PACKET_LOG);
        return;
    }
    uint32_t warp = place.thread / RT_WARP_LANES;
    uint32_t threads = place.threads - warp * RT_WARP_LANES;
    bool is_whole = lane_count(ballot(lanes, is_one_log(log, end, has_flushed))) ==
                    (threads < RT_WARP_LANES ? threads : (uint32_t)RT_WARP_LANES);
    struct distances to = distances_of(&place);
    unsigned teacher = rt_teacher_at(to.x, to.y, to.z);
    uint32_t index = claim_ledger(ledgers, lanes);
    struct lesson *lesson = &ledgers->list[index].lessons[warp];
    bool is_silent = is_whole && teacher == RT_TEACHERS && waits_for_lesson(lesson, lanes) &&
                     follows_lesson(lesson, lanes, log, end, to);
    if (!is_silent)
        send_logs(ring, lanes, log, end, true,
                  teacher < RT_TEACHERS ? teach(lesson, teacher, lanes, log, end, is_whole)
                                        : RT_PACKET_LOG);
    count_off(ring, ledgers, index, lanes, is_silent);
}

/* The lanes exit. Most warps of a large launch find its lesson in the first place that they look.
 * It is only there once the teachers have ended. */
DEVICE void finish_logs(struct device_ring *ring, struct ledgers *ledgers, uint32_t lanes,
                        uint32_t log, uint32_t end, bool has_flushed) {
    struct thread_place place = this_thread();
    uint32_t index = (uint32_t)name_of_launch() % LEDGER_COUNT;
    const struct lesson *lesson = &ledgers->list[index].lessons[place.thread / RT_WARP_LANES];
    if (lanes == UINT32_MAX &&
        !ballot(UINT32_MAX, (read_cached(&lesson->state) != name_of_launch()) |
                                !is_one_log(log, end, has_flushed)) &&
        follows_lesson(lesson, UINT32_MAX, log, end, distances_of(&place)))
        count_off(ring, ledgers, index, UINT32_MAX, true);
    else
        finish_in_any_case(ring, ledgers, lanes, log, end, has_flushed);
}

#endif
