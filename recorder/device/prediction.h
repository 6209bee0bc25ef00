/* Keeps off the bus the logs that follow from those of other blocks.
 *
 * A large launch claims a predictor. Up to four of its blocks are reference blocks: an origin,
 * and its neighbour along each axis. The trace format calls them teachers, and their packets
 * lessons. Their warps send their logs, and also leave them in the predictor. The last to arrive of
 * each warp number makes a prediction of them: each cell's value at the origin, and its step along
 * each axis.
 *
 * Any other warp of that number extrapolates the prediction to its own block. If that gives
 * exactly its own log, it sends nothing. Every thread counts its exit, and the last one tells
 * the host how many were predicted, so that the host can extrapolate their logs too. A stale
 * cache can only make a warp send a log that it need not have sent. */
#ifndef RACETAPE_DEVICE_PREDICTION_H
#define RACETAPE_DEVICE_PREDICTION_H

#include "recorder/device/log_packets.h"

enum {
    /* A smaller launch ends before its prediction is made. This one has a block for each counter.
     */
    FEWEST_PREDICTED_THREADS = EXIT_COUNTERS * RT_BLOCK_WARPS * RT_WARP_LANES,
    /* Only blocks that start about when the reference blocks do wait for them. */
    EARLY_THREADS = 1 << 19,
    PREDICTION_WAITS = 24,
    PREDICTION_WAIT_NS = 500,
    PREDICTOR_WAIT_NS = 200,
};

#define COUNT_EXITED 0, 32
#define COUNT_PREDICTED 32, 32

struct distances {
    int32_t x, y, z;
};

DEVICE uint64_t blocks_of_launch(const struct thread_place *place) {
    uint32_t rows = place->grid[1] * place->grid[2];
    return (uint64_t)place->grid[0] * rows;
}

DEVICE bool has_predictor(const struct thread_place *place) {
    return blocks_of_launch(place) * place->threads - FEWEST_PREDICTED_THREADS <=
           UINT32_MAX - FEWEST_PREDICTED_THREADS;
}

DEVICE uint64_t tag_of_launch(void) {
    return this_thread().launch + 1;
}

DEVICE struct distances distances_of(const struct thread_place *place) {
    struct distances distances = {(int32_t)(place->block[0] - rt_origin(place->grid[0])),
                                  (int32_t)(place->block[1] - rt_origin(place->grid[1])),
                                  (int32_t)(place->block[2] - rt_origin(place->grid[2]))};
    return distances;
}

DEVICE uint32_t predictor_owned_by(const struct predictors *predictors, uint32_t lanes,
                                   uint64_t owner) {
    ROLLED
    for (uint32_t i = 0; i < PREDICTOR_COUNT; i++) {
        uint32_t index = (uint32_t)(tag_of_launch() + i) % PREDICTOR_COUNT;
        if (ballot(lanes, read_cached(&predictors->owners[index]) == owner))
            return index;
    }
    return PREDICTOR_COUNT;
}

/* Launches that have predictors wait for nothing, so one will come free. */
DEVICE uint32_t claim_predictor(struct predictors *predictors, uint32_t lanes) {
    for (;; pause_for(PREDICTOR_WAIT_NS), fence_device()) {
        uint32_t index = predictor_owned_by(predictors, lanes, tag_of_launch());
        if (index < PREDICTOR_COUNT)
            return index;
        if (ballot(lanes, read_cached(&predictors->lock)) ||
            ballot(lanes, exchange_if(is_first(lanes), &predictors->lock, 1)))
            continue;
        fence_device();
        index = predictor_owned_by(predictors, lanes, tag_of_launch());
        index = index < PREDICTOR_COUNT ? index : predictor_owned_by(predictors, lanes, 0);
        if (index < PREDICTOR_COUNT)
            write_if(is_first(lanes), &predictors->owners[index], tag_of_launch());
        fence_device();
        write_if(is_first(lanes), &predictors->lock, 0);
    }
}

/* Added to each cell of a prediction, so that one of another launch predicts nothing. */
DEVICE uint64_t salt_of_launch(void) {
    return tag_of_launch() * UINT64_C(0x9e3779b97f4a7c15);
}

/* The reference blocks that the launch has, as a mask. */
DEVICE uint32_t references_of(const struct thread_place *place) {
    return 1U | (place->grid[0] > 1 ? 2U : 0) | (place->grid[1] > 1 ? 4U : 0) |
           (place->grid[2] > 1 ? 8U : 0);
}

DEVICE uint64_t step_to(const struct prediction *prediction, uint32_t references,
                        unsigned reference, uint32_t cell, uint64_t origin) {
    return references >> reference & 1
               ? read_fresh(&prediction->logs[reference][cell][this_lane()]) - origin
               : 0;
}

/* The host extrapolates whole packets, so the references' must differ only in their bases. */
DEVICE void make_prediction(struct prediction *prediction, uint32_t lanes, uint32_t references,
                            uint32_t cells) {
    uint64_t form = read_fresh(&prediction->forms[0]);
    bool is_sound = form != 0;
    ROLLED
    for (unsigned reference = 1; reference < RT_TEACHERS; reference++)
        is_sound &=
            !(references >> reference & 1) || read_fresh(&prediction->forms[reference]) == form;
    ROLLED
    for (uint32_t cell = 0; is_sound && cell < cells; cell++) {
        uint64_t origin = read_fresh(&prediction->logs[0][cell][this_lane()]);
        int64_t x = (int64_t)step_to(prediction, references, 1, cell, origin);
        int64_t y = (int64_t)step_to(prediction, references, 2, cell, origin);
        int64_t z = (int64_t)step_to(prediction, references, 3, cell, origin);
        struct predicted_cell *predicted = &prediction->cells[cell][this_lane()];
        write_if(true, &predicted->origin, origin + salt_of_launch());
        write_if(true, &predicted->steps, (uint32_t)x | (uint64_t)y << 32);
        write_if(true, &prediction->steps_along_z[cell][this_lane()],
                 (uint64_t)z + salt_of_launch());
        is_sound = x == (int32_t)x && y == (int32_t)y;
    }
    fence_device();
    is_sound = !ballot(lanes, !is_sound);
    write_if(is_first(lanes), &prediction->state, is_sound ? tag_of_launch() : ~tag_of_launch());
}

/* A log's first cell here is its length. Returns the kind of packet that the warp must send. */
DEVICE enum rt_packet_kind add_reference(struct prediction *prediction, unsigned reference,
                                         uint32_t lanes, uint32_t log, uint32_t end,
                                         bool is_whole) {
    uint64_t form =
        is_whole ? send_for_some_lanes(NULL, lanes, log, end, true, RT_PACKET_LESSON) : 0;
    uint32_t cells = 1 + (end - log) / CELL_BYTES;
    ROLLED
    for (uint32_t cell = 0; form && cell < cells; cell++)
        write_if(true, &prediction->logs[reference][cell][this_lane()],
                 cell ? read_cell(log + (cell - 1) * CELL_BYTES) : end - log);
    write_if(is_first(lanes), &prediction->forms[reference], form);
    fence_device();
    struct thread_place place = this_thread();
    uint32_t others = lane_count(references_of(&place)) - 1;
    if (!form)
        write_if(is_first(lanes), &prediction->state, ~tag_of_launch());
    else if (ballot(lanes, true) && add_together(lanes, &prediction->arrivals, 1) == others)
        make_prediction(prediction, lanes, references_of(&place), cells);
    fence_device();
    return form ? RT_PACKET_LESSON : RT_PACKET_LOG;
}

DEVICE bool await_prediction(const struct prediction *prediction, uint32_t lanes) {
    struct thread_place place = this_thread();
    uint32_t waits = block_number(&place) * place.threads < EARLY_THREADS ? PREDICTION_WAITS : 0;
    for (uint32_t round = 0;; round++) {
        uint64_t state = read_cached(&prediction->state);
        if (ballot(lanes, state != 0) || round > waits)
            return !ballot(lanes, state != tag_of_launch());
        if (round)
            pause_for(PREDICTION_WAIT_NS);
        fence_device();
    }
}

DEVICE uint64_t cell_in_plane(const struct predicted_cell *cell, struct distances to) {
    struct predicted_cell predicted = read_predicted_cell(cell);
    uint64_t expected = multiply_add((int32_t)predicted.steps, to.x, predicted.origin);
    return multiply_add((int32_t)(predicted.steps >> 32), to.y, expected);
}

/* The loop for a flat grid is much shorter. Unrolled, the other would spill registers for both. */
DEVICE bool matches_prediction(const struct prediction *prediction, uint32_t lanes, uint32_t log,
                               uint32_t end, struct distances to) {
    uint64_t salt = salt_of_launch();
    const struct predicted_cell *cell = &prediction->cells[0][this_lane()];
    const uint64_t *step_along_z = &prediction->steps_along_z[0][this_lane()];
    uint64_t difference = read_cached(&cell->origin) - salt - (end - log);
    if (to.z) {
        ROLLED
        for (uint32_t at = log; at < end; at += CELL_BYTES)
            difference |= cell_in_plane(cell += RT_WARP_LANES, to) - salt - read_cell(at) +
                          (read_cached(step_along_z += RT_WARP_LANES) - salt) * (uint64_t)to.z;
    } else {
        UNROLLED_TWICE
        for (uint32_t at = log; at < end; at += CELL_BYTES)
            difference |= cell_in_plane(cell += RT_WARP_LANES, to) - salt - read_cell(at);
    }
    return !ballot(lanes, difference != 0);
}

DEVICE void send_rest(struct device_ring *ring, uint64_t predicted) {
    uint64_t start = reserve_together(ring, 1U << this_lane(), RING_ALIGN_WORDS);
    uint64_t header = first_header_word(RT_PACKET_REST, RT_LOG_HEADER_WORDS, false);
    ROLLED
    for (uint32_t i = 0; i < RING_ALIGN_WORDS; i++)
        write_to_ring(true, ring, start + i, i == 0 ? header : i == 2 ? predicted : 0);
}

/* Called by one lane. */
OUT_OF_LINE void close_counter(struct device_ring *ring, struct predictors *predictors,
                               uint32_t index, uint64_t predicted) {
    struct predictor *predictor = &predictors->list[index];
    uint64_t added = rt_pack(1, COUNT_EXITED) | rt_pack(predicted, COUNT_PREDICTED);
    fence_device();
    uint64_t total = fetch_and_add_if(true, &predictor->total, added) + added;
    if (rt_unpack(total, COUNT_EXITED) < EXIT_COUNTERS)
        return;
    if (rt_unpack(total, COUNT_PREDICTED))
        send_rest(ring, rt_unpack(total, COUNT_PREDICTED));
    write_if(true, &predictor->total, 0);
    ROLLED
    for (uint32_t warp = 0; warp * RT_WARP_LANES < this_thread().threads; warp++) {
        write_if(true, &predictor->predictions[warp].state, 0);
        write_if(true, &predictor->predictions[warp].arrivals, 0);
    }
    fence_device();
    write_if(true, &predictors->owners[index], 0);
}

/* There are many counters, since one would take too long to serve all warps. Inlined, this
 * would have every warp spill registers while it compares its log. */
OUT_OF_LINE void count_exits(struct device_ring *ring, struct predictors *predictors,
                             uint32_t index, uint32_t lanes, bool is_predicted) {
    if (!is_first(lanes))
        return;
    struct thread_place place = this_thread();
    uint32_t which = (uint32_t)block_number(&place) % EXIT_COUNTERS;
    uint64_t *counter = &predictors->list[index].counters[which][0];
    uint64_t added = rt_pack(lane_count(lanes), COUNT_EXITED) |
                     rt_pack(is_predicted ? lane_count(lanes) : 0, COUNT_PREDICTED);
    uint64_t count = fetch_and_add_if(true, counter, added) + added;
    uint32_t blocks = ((uint32_t)blocks_of_launch(&place) - which - 1) / EXIT_COUNTERS + 1;
    if ((uint32_t)count != blocks * place.threads)
        return;
    write_if(true, counter, 0);
    close_counter(ring, predictors, index, rt_unpack(count, COUNT_PREDICTED));
}

/* `has_flushed`: this lane has sent something before. */
DEVICE bool is_one_log(uint32_t log, uint32_t end, bool has_flushed) {
    return !has_flushed && end - log < PREDICTION_CELLS * CELL_BYTES;
}

OUT_OF_LINE void finish_in_any_case(struct device_ring *ring, struct predictors *predictors,
                                    uint32_t lanes, uint32_t log, uint32_t end, bool has_flushed) {
    struct thread_place place = this_thread();
    if (!has_predictor(&place)) {
        send_logs(ring, lanes, log, end, true, RT_PACKET_LOG);
        return;
    }
    uint32_t warp = place.thread / RT_WARP_LANES;
    uint32_t threads = place.threads - warp * RT_WARP_LANES;
    bool is_whole = lane_count(ballot(lanes, is_one_log(log, end, has_flushed))) ==
                    (threads < RT_WARP_LANES ? threads : (uint32_t)RT_WARP_LANES);
    struct distances to = distances_of(&place);
    unsigned reference = rt_teacher_at(to.x, to.y, to.z);
    uint32_t index = claim_predictor(predictors, lanes);
    struct prediction *prediction = &predictors->list[index].predictions[warp];
    bool is_predicted = is_whole && reference == RT_TEACHERS &&
                        await_prediction(prediction, lanes) &&
                        matches_prediction(prediction, lanes, log, end, to);
    if (!is_predicted)
        send_logs(ring, lanes, log, end, true,
                  reference < RT_TEACHERS
                      ? add_reference(prediction, reference, lanes, log, end, is_whole)
                      : RT_PACKET_LOG);
    count_exits(ring, predictors, index, lanes, is_predicted);
}

/* The lanes exit. Most warps of a large launch find its prediction in the first place that they
 * look. It is only there once the reference blocks have ended. */
DEVICE void finish_logs(struct device_ring *ring, struct predictors *predictors, uint32_t lanes,
                        uint32_t log, uint32_t end, bool has_flushed) {
    struct thread_place place = this_thread();
    uint32_t index = (uint32_t)tag_of_launch() % PREDICTOR_COUNT;
    const struct prediction *prediction =
        &predictors->list[index].predictions[place.thread / RT_WARP_LANES];
    if (lanes == UINT32_MAX &&
        !ballot(UINT32_MAX, (read_cached(&prediction->state) != tag_of_launch()) |
                                !is_one_log(log, end, has_flushed)) &&
        matches_prediction(prediction, UINT32_MAX, log, end, distances_of(&place)))
        count_exits(ring, predictors, index, UINT32_MAX, true);
    else
        finish_in_any_case(ring, predictors, lanes, log, end, has_flushed);
}

#endif
