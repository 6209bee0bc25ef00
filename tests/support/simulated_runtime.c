#include "tests/support/simulated_runtime.h"

#include "recorder/abi/state.h"
#include "tests/support/fibers.h"
#include "tests/support/unit.h"

/* It hides the constant of state.h, so that a launch of a few blocks has a predictor. */
#define EXIT_COUNTERS SIMULATED_COUNTERS
#define DECLARE_STAGE(address) uint32_t address = STAGE_ADDRESS

enum {
    POOL_WORDS = 1024,
    STAGE_ADDRESS = 0x100,
    LOG_ADDRESS = 0x1000,
};

#include "recorder/device/prediction.h"
#include "recorder/device/redundancy.h"

#define GARBAGE UINT64_C(0xdeadbeefdeadbeef)

static uint64_t pool[POOL_WORDS], drained;
static struct device_ring simulated_ring = {pool, &drained, POOL_WORDS};
static struct predictors simulated_predictors;
static struct seen_table simulated_table;
static uint64_t simulated_permits[PERMIT_COUNT];
static uint64_t stages[RT_WARP_LANES][STAGE_BYTES / CELL_BYTES];

static struct {
    struct thread_place place;
    struct packets packets;
    uint32_t sequence, waits;
} launch;

static struct {
    const struct logging_warp *warp;
    uint32_t lanes;
    bool exits, has_flushed, is_shared;
    uint32_t group, redundant;
    const uint64_t *addresses;
} call;

static uint64_t pool_word(uint64_t position) {
    return pool[position % POOL_WORDS] ^ ring_lap_bit(position, POOL_WORDS);
}

static uint64_t resolved_header(uint64_t word) {
    if ((word & inline_launch_tag(UINT64_MAX)) != inline_launch_tag(launch.place.launch))
        lane_misbehaves("names another launch");
    return (word & (rt_pack(UINT64_MAX, RT_PACKET_WORDS) | rt_pack(1, RT_PACKET_LAST))) |
           rt_pack(rt_unpack(word, RING_PACKET_KIND), RT_PACKET_KIND) | launch.place.launch;
}

static bool drain_packet(void) {
    uint32_t count = (uint32_t)rt_unpack(pool_word(drained), RT_PACKET_WORDS);
    if (count < RT_LOG_HEADER_WORDS || count > LONGEST_PACKET)
        return false;
    for (uint32_t i = 0; i < ring_footprint(count); i++)
        if (pool_word(drained + i) >> 63)
            return false;
    PUSH(launch.packets.words) = resolved_header(pool_word(drained));
    PUSH(launch.packets.words) =
        pool_word(drained + 1) | rt_pack(launch.sequence++, RT_PACKET_SEQUENCE);
    for (uint32_t i = RT_PACKET_HEADER_WORDS; i < count; i++)
        PUSH(launch.packets.words) = pool_word(drained + i);
    drained += ring_footprint(count);
    return true;
}

DEVICE uint32_t lanes_with_same(uint32_t lanes, uint64_t value) {
    const uint64_t *values = exchange_values(lanes, value);
    uint32_t same = 0;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        same |= (uint32_t)(values[lane] == value) << lane;
    return same & lanes;
}

DEVICE uint32_t ballot(uint32_t lanes, bool condition) {
    return lanes_with_same(lanes, condition) ^ (condition ? 0 : lanes);
}

DEVICE uint64_t from_lane(uint32_t lanes, uint64_t value, unsigned lane) {
    const uint64_t *values = exchange_values(lanes, value);
    return lanes >> lane & 1 ? values[lane] : GARBAGE;
}

DEVICE uint32_t word_from_lane(uint32_t lanes, uint32_t value, unsigned lane) {
    return (uint32_t)from_lane(lanes, value, lane);
}

DEVICE uint64_t multiply_add(int32_t a, int32_t b, uint64_t added) {
    return (uint64_t)((int64_t)a * b) + added;
}

DEVICE unsigned this_lane(void) {
    return running_lane();
}

DEVICE struct thread_place this_thread(void) {
    struct thread_place place = launch.place;
    place.thread = call.warp->number * RT_WARP_LANES + this_lane();
    return place;
}

DEVICE uint32_t dynamic_shared_size(void) {
    return SIMULATED_SHARED_BYTES;
}

static bool is_staged(uint32_t address) {
    return address - STAGE_ADDRESS < STAGE_BYTES;
}

/* A lane outside an entry reads the cell before its own, even at the start of its log. */
DEVICE uint64_t read_cell(uint32_t address) {
    const struct lane_log *log = &call.warp->logs[this_lane()];
    if (is_staged(address))
        return stages[this_lane()][(address - STAGE_ADDRESS) / CELL_BYTES];
    uint32_t cell = (address - LOG_ADDRESS) / CELL_BYTES;
    if (cell < LOG_CELLS && cell < log->count)
        return log->cells[cell];
    if (address != LOG_ADDRESS - CELL_BYTES)
        lane_misbehaves("reads outside its log");
    return GARBAGE;
}

DEVICE void write_cell(uint32_t address, uint64_t value) {
    if (is_staged(address))
        stages[this_lane()][(address - STAGE_ADDRESS) / CELL_BYTES] = value;
    else
        lane_misbehaves("writes outside its stage");
}

DEVICE uint64_t exchange_if(bool condition, uint64_t *address, uint64_t value) {
    if (!condition)
        return 0;
    uint64_t old = *address;
    *address = value;
    return old;
}

DEVICE void write_if(bool condition, uint64_t *address, uint64_t value) {
    exchange_if(condition, address, value);
}

DEVICE uint64_t fetch_and_add_if(bool condition, uint64_t *address, uint64_t value) {
    return exchange_if(condition, address, *address + value);
}

/* Only a warp that lacks room raises anything. The host drains no sooner, and then one packet. */
DEVICE void raise_if(bool condition, uint64_t *address, uint64_t value) {
    write_if(condition && value > *address, address, value);
    if (condition) {
        launch.waits++;
        drain_packet();
    }
}

DEVICE uint64_t read_cached(const uint64_t *address) {
    return *address;
}

DEVICE struct predicted_cell read_predicted_cell(const struct predicted_cell *cell) {
    return *cell;
}

DEVICE uint64_t *ring_words(const struct device_ring *ring) {
    return ring->words;
}

DEVICE uint64_t read_fresh(const uint64_t *address) {
    return *address;
}

DEVICE void fence_device(void) {
}

DEVICE void pause_for(uint32_t nanoseconds) {
    (void)nanoseconds;
}

void begin_logged_launch(uint32_t id, const uint32_t grid[RT_AXES], uint32_t threads) {
    launch.place = (struct thread_place){{0}, {grid[0], grid[1], grid[2]}, 0, threads, id};
    launch.packets = (struct packets){0};
    launch.sequence = launch.waits = 0;
}

static void assert_free(const struct predictor *predictor) {
    assert_int_equal(predictor->total, 0);
    for (unsigned i = 0; i < EXIT_COUNTERS; i++)
        assert_int_equal(predictor->counters[i][0], 0);
    for (unsigned warp = 0; warp < RT_BLOCK_WARPS; warp++)
        assert_int_equal(predictor->predictions[warp].state | predictor->predictions[warp].arrivals,
                         0);
}

struct packets end_logged_launch(void) {
    while (drained < simulated_ring.reserved)
        assert_true(drain_packet());
    assert_int_equal(simulated_predictors.lock, 0);
    for (unsigned i = 0; i < PREDICTOR_COUNT; i++) {
        assert_int_equal(simulated_predictors.owners[i], 0);
        assert_free(&simulated_predictors.list[i]);
    }
    return launch.packets;
}

void add_cell(struct logging_warp *warp, unsigned lane, uint64_t value) {
    struct lane_log *log = &warp->logs[lane];
    assert_true(log->count < LOG_CELLS);
    log->cells[log->count++] = value;
}

void add_strided_cells(struct logging_warp *warp, uint32_t lanes, uint64_t in_lane_0,
                       int64_t stride) {
    FOR_EACH_LANE (lane, lanes)
        add_cell(warp, lane, in_lane_0 + (uint64_t)(stride * lane));
}

void open_entry(struct logging_warp *warp, uint32_t lanes, uint32_t stretch, uint32_t length) {
    FOR_EACH_LANE (lane, lanes)
        add_cell(warp, lane,
                 lanes | rt_pack(stretch, RT_ENTRY_STRETCH) | rt_pack(length, RT_ENTRY_LENGTH));
}

static uint32_t end_of_log(void) {
    return LOG_ADDRESS + call.warp->logs[this_lane()].count * CELL_BYTES;
}

static void flush_in_lane(void) {
    send_logs(&simulated_ring, call.lanes, LOG_ADDRESS, end_of_log(), call.exits, RT_PACKET_LOG);
}

static void finish_in_lane(void) {
    finish_logs(&simulated_ring, &simulated_predictors, call.lanes, LOG_ADDRESS, end_of_log(),
                call.has_flushed);
}

static void call_runtime(struct logging_warp *warp, uint32_t lanes, void (*body)(void)) {
    uint32_t block = warp->block;
    for (unsigned axis = 0; axis < RT_AXES; block /= launch.place.grid[axis++])
        launch.place.block[axis] = block % launch.place.grid[axis];
    call.warp = warp;
    call.lanes = lanes;
    run_lanes(lanes, body);
    FOR_EACH_LANE (lane, lanes)
        warp->logs[lane].count = 0;
}

void flush_lanes(struct logging_warp *warp, uint32_t lanes, bool exits) {
    call.exits = exits;
    call_runtime(warp, lanes, flush_in_lane);
}

void finish_lanes(struct logging_warp *warp, uint32_t lanes, bool has_flushed) {
    call.has_flushed = has_flushed;
    call_runtime(warp, lanes, finish_in_lane);
}

void permit_logged_launch(bool is_permitted) {
    permit_launch(simulated_permits, launch.place.launch, is_permitted);
}

static void look_up_in_lane(void) {
    uint32_t permit = permit_of_launch(&simulated_table, simulated_permits, call.lanes);
    uint64_t address = call.addresses[this_lane()];
    bool is_redundant =
        call.is_shared
            ? is_redundant_in_shared(&simulated_table, call.lanes, permit, call.group, 2,
                                     (uint32_t)address)
            : is_redundant_in_global(&simulated_table, call.lanes, permit, call.group, 2, address);
    call.redundant |= (uint32_t)is_redundant << this_lane();
}

uint32_t redundant_lanes(struct logging_warp *warp, uint32_t lanes, bool is_shared, uint32_t group,
                         const uint64_t addresses[RT_WARP_LANES]) {
    call.is_shared = is_shared;
    call.group = group;
    call.addresses = addresses;
    call.redundant = 0;
    call_runtime(warp, lanes, look_up_in_lane);
    return call.redundant;
}

uint32_t waits_for_pool(void) {
    return launch.waits;
}
