/* Simulated launches in which very many blocks synchronise through one address. Work for each pair
 * of blocks would not end; RACETAPE_TEST_BLOCKS asks for more of them. */
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

enum site_name {
    LOAD,
    STORE,
    ATOMIC,
    POLL,
    BARRIER,
};

enum {
    WARPS = 4,
    WHOLE_FENCE = RT_SCOPE_DEVICE | 1 << 3 | 1 << 4,
};

#define FLAG PROGRAM_GLOBAL_BASE
#define DATA (PROGRAM_GLOBAL_BASE + 4096)

static struct grid {
    struct rt_writer *writer;
    uint32_t blocks;
    struct packets packets;
    struct encoder encoders[WARPS];
    uint64_t ticket;
    bool is_spoiled;
    uint64_t occurrences; /* Of all findings of the last run. */
} grid;

static struct program program = {
    .threads = WARPS * RT_WARP_LANES,
    .sites = {
        [LOAD] = {RT_OP_LOAD, RT_SCOPE_WEAK, 1, 0xf, RT_ACCESS_READ},
        [STORE] = {RT_OP_STORE, RT_SCOPE_WEAK, 2, 0xf, RT_ACCESS_WRITE},
        [ATOMIC] = {RT_OP_ATOMIC, RT_SCOPE_DEVICE, 3, 0xf, RT_ACCESS_READ | RT_ACCESS_WRITE},
        [POLL] = {RT_OP_LOAD, RT_SCOPE_DEVICE, 4, 0xf, RT_ACCESS_READ},
        [BARRIER] = {RT_OP_BARRIER, RT_SCOPE_WEAK, 5},
    }};

static uint32_t many_blocks(void) {
    const char *wanted = getenv("RACETAPE_TEST_BLOCKS");
    return wanted ? (uint32_t)strtoul(wanted, NULL, 10) : 20000;
}

static void event(uint32_t warp, uint32_t lanes, enum rt_event_kind kind, uint32_t argument) {
    warp_event(
        &grid.encoders[warp], &grid.packets,
        &(struct warp_event){kind, BARRIER, lanes, argument, {grid.ticket}, kind == RT_EVENT_EXIT});
}

static void in_all_warps(enum rt_event_kind kind) {
    for (uint32_t warp = 0; warp < WARPS; warp++)
        event(warp, UINT32_MAX, kind, 0);
}

/* These are by the first thread. */
static void fence(void) {
    event(0, 1, RT_EVENT_FENCE, WHOLE_FENCE);
}

static void make_access(enum site_name site, uint64_t address) {
    grid.ticket++;
    if (site == ATOMIC)
        event(0, 1, RT_EVENT_PUBLISH, 0);
    warp_access(&grid.encoders[0], &grid.packets,
                &(struct warp_access){site, 1, 0xf, program.sites[site].flags, {address}});
    if (site == ATOMIC || site == POLL)
        event(0, 1, RT_EVENT_OBSERVE, 0);
}

/* The most severe finding. The faulty block, if there is one, leaves out a fence. */
static enum severity run(void **directory, uint32_t blocks,
                         void (*body)(uint32_t block, bool is_faulty), uint32_t faulty) {
    grid.writer = begin_simulation(*directory);
    program.blocks = grid.blocks = blocks;
    write_simulated_kernel(grid.writer, &program, (struct rt_launch){1});
    for (uint32_t block = 0; block < blocks; block++) {
        for (uint32_t warp = 0; warp < WARPS; warp++)
            warp_start(&grid.encoders[warp], 1, block, warp);
        body(block, block == faulty);
        in_all_warps(RT_EVENT_EXIT);
        write_simulated_packets(grid.writer, &grid.packets, 0);
    }
    struct results *results = analyze_simulation(*directory, grid.writer, 2);
    const struct launch *launch = simulated_launch(results, 0);
    assert_int_equal(result_of(results, launch)->gaps, 0);
    assert_int_equal(result_of(results, launch)->blocks_checked, blocks);
    enum severity worst = SEVERITY_NONE;
    grid.occurrences = 0;
    FOR_EACH (finding, findings_of(results, launch)->list)
        grid.occurrences += finding->occurrences;
    FOR_EACH (finding, findings_of(results, launch)->list)
        worst = best_witness(finding)->severity > worst ? best_witness(finding)->severity : worst;
    end_simulation(results);
    return worst;
}

static void add_under_lock(uint32_t block, bool is_faulty) {
    (void)block;
    in_all_warps(RT_EVENT_BARRIER);
    make_access(ATOMIC, FLAG);
    fence();
    make_access(LOAD, DATA);
    make_access(STORE, DATA);
    if (!is_faulty)
        fence();
    make_access(ATOMIC, FLAG);
}

static void all_take_one_lock(void **directory) {
    assert_int_equal(run(directory, many_blocks(), add_under_lock, UINT32_MAX), SEVERITY_NONE);
}

static void one_of_them_does_not_release(void **directory) {
    assert_int_equal(run(directory, many_blocks(), add_under_lock, many_blocks() / 2),
                     SEVERITY_ERROR);
}

static void let_the_last_sum_up(uint32_t block, bool is_faulty) {
    make_access(STORE, DATA + 4 * (uint64_t)block);
    fence();
    make_access(ATOMIC, FLAG);
    bool is_last = block == grid.blocks - 1;
    if (is_last && !is_faulty)
        fence();
    in_all_warps(RT_EVENT_BARRIER);
    for (uint64_t other = 0; is_last && other < grid.blocks; other++)
        make_access(LOAD, DATA + 4 * other);
    if (is_last)
        make_access(STORE, FLAG);
}

static void all_count_and_the_last_resets(void **directory) {
    assert_int_equal(run(directory, many_blocks(), let_the_last_sum_up, UINT32_MAX), SEVERITY_NONE);
}

static void the_last_does_not_acquire(void **directory) {
    assert_int_equal(run(directory, many_blocks(), let_the_last_sum_up, many_blocks() - 1),
                     SEVERITY_WARNING);
}

static void count_without_release(uint32_t block, bool is_faulty) {
    if (is_faulty) {
        make_access(STORE, DATA + 4 * (uint64_t)block);
        make_access(ATOMIC, FLAG);
    } else {
        let_the_last_sum_up(block, false);
    }
}

static void write_the_first_cell_too(uint32_t block, bool is_faulty) {
    if (is_faulty)
        make_access(STORE, DATA);
    let_the_last_sum_up(block, false);
}

/* So many blocks are divided into groups, and these two are not in the first. */
static void one_of_those_that_count_is_faulty(void **directory) {
    assert_int_equal(run(directory, many_blocks(), count_without_release, many_blocks() - 9),
                     SEVERITY_ERROR);
    assert_int_equal(grid.occurrences, 1);
    assert_int_equal(run(directory, many_blocks(), write_the_first_cell_too, many_blocks() - 9),
                     SEVERITY_ERROR);
    assert_int_equal(grid.occurrences, 1);
}

static void draw_a_ticket_first(uint32_t block, bool is_faulty) {
    make_access(ATOMIC, FLAG + 4);
    count_without_release(block, is_faulty);
}

/* The last block learns of each other one only through all that lie between them. */
static void pass_the_word_on(uint32_t block, bool is_faulty) {
    (void)is_faulty;
    bool is_last = block == grid.blocks - 1;
    uint64_t flags = DATA + 4 * (uint64_t)grid.blocks;
    if (block)
        make_access(POLL, flags + 4 * (uint64_t)(block - 1));
    make_access(STORE, DATA + 4 * (uint64_t)block);
    fence();
    make_access(ATOMIC, flags + 4 * (uint64_t)block);
    for (uint64_t other = 0; is_last && other < grid.blocks; other++)
        make_access(LOAD, DATA + 4 * other);
}

static void blocks_that_acquire_lose_no_order_in_groups(void **directory) {
    assert_int_equal(run(directory, many_blocks(), draw_a_ticket_first, UINT32_MAX), SEVERITY_NONE);
    assert_int_equal(run(directory, many_blocks(), draw_a_ticket_first, 9), SEVERITY_ERROR);
    assert_int_equal(run(directory, many_blocks(), pass_the_word_on, UINT32_MAX), SEVERITY_NONE);
}

enum {
    RESIDENT_BLOCKS = 1056,
    TICKETS_PER_STEP = 4,
};

/* In each round a block writes its cell and reads its neighbour's from the round before. */
static void sync_the_grid(uint32_t block, bool is_faulty) {
    uint64_t rounds = many_blocks() / RESIDENT_BLOCKS + 2;
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t neighbour = (block + 1) % RESIDENT_BLOCKS;
        grid.ticket = (2 * round * RESIDENT_BLOCKS + block) * TICKETS_PER_STEP;
        make_access(LOAD, DATA + 4 * (2 * neighbour + (round + 1) % 2));
        make_access(STORE, DATA + 4 * (2 * (uint64_t)block + round % 2));
        in_all_warps(RT_EVENT_BARRIER);
        if (!is_faulty || round != 1)
            fence();
        make_access(ATOMIC, FLAG);
        grid.ticket += (uint64_t)RESIDENT_BLOCKS * TICKETS_PER_STEP;
        make_access(POLL, FLAG);
        fence();
        in_all_warps(RT_EVENT_BARRIER);
    }
}

static void a_full_gpu_syncs_again_and_again(void **directory) {
    assert_int_equal(run(directory, RESIDENT_BLOCKS, sync_the_grid, UINT32_MAX), SEVERITY_NONE);
}

static void one_block_syncs_without_release(void **directory) {
    assert_int_equal(run(directory, RESIDENT_BLOCKS, sync_the_grid, 7), SEVERITY_ERROR);
}

enum {
    TILE_ROWS = 4096,
    TILE_BYTES = TILE_ROWS * RT_WARP_LANES * 4,
};

/* Each row of the tile goes to the lanes from `first_lane` on, and then to those before it. */
static void access_rotated_tile(uint32_t warp, enum site_name site, uint64_t tile,
                                uint32_t first_lane) {
    struct warp_access access = {site, UINT32_MAX, 0xf, program.sites[site].flags};
    for (uint64_t cell = 0; cell < TILE_BYTES / 4; cell++) {
        access.addresses[(cell + first_lane) % RT_WARP_LANES] = DATA + tile * TILE_BYTES + 4 * cell;
        if (cell % RT_WARP_LANES == RT_WARP_LANES - 1)
            warp_access(&grid.encoders[warp], &grid.packets, &access);
    }
}

static void access_tile(uint32_t warp, enum site_name site, uint64_t tile) {
    access_rotated_tile(warp, site, tile, 0);
}

static void begin_turn(void) {
    make_access(POLL, FLAG);
    fence();
    in_all_warps(RT_EVENT_BARRIER);
}

static void end_turn(void) {
    in_all_warps(RT_EVENT_BARRIER);
    fence();
    make_access(ATOMIC, FLAG);
}

/* As in a split product, each block adds the tile of the one before to its own. The faulty one and
 * those after it have a second warp that reads the own tile too early. */
static void pass_tiles_on(uint32_t block, bool is_faulty) {
    grid.is_spoiled = is_faulty || (block && grid.is_spoiled);
    begin_turn();
    access_tile(0, LOAD, block);
    access_tile(0, STORE, block + 1);
    if (grid.is_spoiled)
        access_tile(1, LOAD, block + 1);
    end_turn();
}

/* So many accesses are divided among runs of the detector. */
static void a_race_in_several_shares_counts_once_for_its_block(void **directory) {
    assert_int_equal(run(directory, 4, pass_tiles_on, UINT32_MAX), SEVERITY_NONE);
    assert_int_equal(run(directory, 4, pass_tiles_on, 2), SEVERITY_ERROR);
    assert_int_equal(grid.occurrences, 2);
}

/* All blocks update one tile in turn. In the faulty one, each lane's neighbour reads its cell too.
 */
static void update_one_tile(uint32_t block, bool is_faulty) {
    (void)block;
    begin_turn();
    if (is_faulty)
        access_rotated_tile(0, LOAD, 0, 1);
    access_tile(0, LOAD, 0);
    access_tile(0, STORE, 0);
    end_turn();
}

static void wide_entries_hide_no_race_between_their_lanes(void **directory) {
    assert_int_equal(run(directory, 3, update_one_tile, UINT32_MAX), SEVERITY_NONE);
    assert_int_equal(run(directory, 3, update_one_tile, 1), SEVERITY_WARNING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(all_take_one_lock),
        TEST_IN_DIRECTORY(one_of_them_does_not_release),
        TEST_IN_DIRECTORY(all_count_and_the_last_resets),
        TEST_IN_DIRECTORY(the_last_does_not_acquire),
        TEST_IN_DIRECTORY(one_of_those_that_count_is_faulty),
        TEST_IN_DIRECTORY(blocks_that_acquire_lose_no_order_in_groups),
        TEST_IN_DIRECTORY(a_full_gpu_syncs_again_and_again),
        TEST_IN_DIRECTORY(one_block_syncs_without_release),
        TEST_IN_DIRECTORY(wide_entries_hide_no_race_between_their_lanes),
        TEST_IN_DIRECTORY(a_race_in_several_shares_counts_once_for_its_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
