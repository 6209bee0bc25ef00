#include "tests/support/pipeline_program.h"

#include "racetape/matrices.h"
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

enum site_name {
    INIT,
    ARRIVE,
    WAIT,
    CLUSTER_ARRIVE,
    BARRIER,
    TENSOR_LOAD,
    TENSOR_STORE,
    COPY,
    LOAD,
    STORE,
    MATRIX_STORE,
    PRODUCT, /* One for each step along K. */
    SITE_COUNT = PRODUCT + 4,
};

enum tensor {
    TENSOR_A = 1,
    TENSOR_B,
    TENSOR_C,
};

enum {
    ROWS = 64,       /* Of a warpgroup's tile. */
    ROW_BYTES = 128, /* Of an operand. */
    RING_SIDE = 16,
    RING_TILE_BYTES = RING_SIDE * RING_SIDE * 4,
    TENSOR_SIDE = 1 << 16,
    FULL_AT = 1024,
    EMPTY_AT = FULL_AT + 256,
    STAGES_AT = 2048,
    SLOTS_PER_ROUND = 16, /* The tickets of one slot are in random order. */
    SHARED_READ = RT_ACCESS_READ | RT_ACCESS_SHARED,
    SHARED_WRITE = RT_ACCESS_WRITE | RT_ACCESS_SHARED,
};

#define TENSOR_AT(tensor) (UINT64_C(0x7f0000000000) + ((uint64_t)(tensor) << 34))

/* The one that is being written. */
static struct {
    const struct pipeline *pipeline;
    struct encoder encoder;
    struct packets packets;
    uint32_t block, rank, number, rounds;
    uint64_t ticket;
} warp;

static bool is_kind(enum pipeline_kind kind) {
    return warp.pipeline->kind == kind;
}

static bool has_fault(enum pipeline_fault fault, uint32_t round) {
    const struct pipeline *pipeline = warp.pipeline;
    return pipeline->fault == fault && pipeline->faulty_block == warp.block &&
           pipeline->faulty_round == round;
}

static bool has_fault_in_tile(enum pipeline_fault fault, uint32_t tile) {
    uint32_t round = warp.pipeline->faulty_round;
    return round / warp.rounds == tile && has_fault(fault, round);
}

static void enter_slot(uint32_t round, uint32_t slot) {
    warp.ticket = ((uint64_t)round * SLOTS_PER_ROUND + slot) << 16 | random_below(1 << 8) << 8 |
                  warp.rank << 4 | warp.number;
}

static void event(enum rt_event_kind kind, enum site_name site, uint32_t lanes, uint64_t argument) {
    warp_event(&warp.encoder, &warp.packets,
               &(struct warp_event){kind,
                                    site,
                                    lanes,
                                    (uint32_t)argument,
                                    {kind == RT_EVENT_SYNCWARP ? lanes : warp.ticket},
                                    kind == RT_EVENT_EXIT});
}

static void use_mbarrier(uint32_t lanes, enum rt_mbarrier_action action, uint32_t value,
                         uint64_t address) {
    enum site_name site = action == RT_MBARRIER_INIT   ? INIT
                          : action == RT_MBARRIER_WAIT ? WAIT
                                                       : ARRIVE;
    warp_event(&warp.encoder, &warp.packets,
               &(struct warp_event){RT_EVENT_MBARRIER,
                                    site,
                                    lanes,
                                    action | (uint32_t)rt_pack(value, RT_MBARRIER_VALUE),
                                    {warp.ticket, address}});
}

/* Lane n lies in row n / `per_row`, at `lane_bytes` for each lane before it there. */
static void access_rows(enum site_name site, uint8_t flags, uint32_t bytes, uint64_t start,
                        uint32_t per_row, uint64_t row_bytes, uint64_t lane_bytes) {
    struct warp_access access = {site, UINT32_MAX, (uint16_t)((1U << bytes) - 1), flags};
    for (uint32_t lane = 0; lane < RT_WARP_LANES; lane++)
        access.addresses[lane] = start + lane / per_row * row_bytes + lane % per_row * lane_bytes;
    warp_access(&warp.encoder, &warp.packets, &access);
}

static uint32_t stage_bytes(const struct pipeline *pipeline) {
    return pipeline->kind == PIPELINE_RING
               ? 2 * RING_TILE_BYTES
               : (pipeline->warpgroups * ROWS + pipeline->columns) * ROW_BYTES;
}

static uint32_t stage_of(uint32_t round) {
    return STAGES_AT + round % warp.pipeline->stages * stage_bytes(warp.pipeline);
}

static uint32_t stage_to_fill(uint32_t round) {
    return stage_of(has_fault(FAULT_WRONG_STAGE, round) ? round + warp.pipeline->stages - 1
                                                        : round);
}

static uint32_t product_at(const struct pipeline *pipeline, uint32_t warpgroup) {
    return STAGES_AT + pipeline->stages * stage_bytes(pipeline) +
           warpgroup * ROWS * pipeline->columns * 2;
}

static uint32_t mbarrier_of(uint32_t first, uint32_t round) {
    return first + round % warp.pipeline->stages * 8;
}

static uint32_t parity_of(uint32_t round) {
    return round / warp.pipeline->stages % 2;
}

static uint32_t producer_warps(const struct pipeline *pipeline) {
    return pipeline->kind == PIPELINE_RING ? 2 : 1;
}

static void set_up(void) {
    const struct pipeline *pipeline = warp.pipeline;
    uint32_t consumers = 4 * pipeline->warpgroups;
    uint32_t counts[] = {1, consumers * pipeline->cluster_blocks};
    if (is_kind(PIPELINE_RING) || is_kind(PIPELINE_LIBRARY_GEMM)) {
        counts[0] = is_kind(PIPELINE_RING) ? producer_warps(pipeline) * RT_WARP_LANES : 0;
        counts[1] = is_kind(PIPELINE_RING) ? consumers * RT_WARP_LANES : 0;
    }
    enter_slot(0, 1);
    if (!warp.block && !warp.number)
        event(RT_EVENT_DYNAMIC_SHARED, INIT, UINT32_MAX,
              product_at(pipeline, pipeline->warpgroups));
    for (uint32_t stage = 0; !warp.number && stage < pipeline->stages; stage++) {
        use_mbarrier(1, RT_MBARRIER_INIT, counts[0], mbarrier_of(FULL_AT, stage));
        use_mbarrier(1, RT_MBARRIER_INIT, counts[1], mbarrier_of(EMPTY_AT, stage));
    }
    if (pipeline->cluster_blocks == 1) {
        event(RT_EVENT_BARRIER, BARRIER, UINT32_MAX, 0);
        return;
    }
    if (!warp.number)
        event(RT_EVENT_FENCE, INIT, 1,
              RT_SCOPE_CLUSTER | rt_pack(1, RT_FENCE_RELEASES) |
                  rt_pack(RT_FENCE_FOR_MBARRIER_INIT, RT_FENCE_RESTRICTION));
    event(RT_EVENT_CLUSTER_ARRIVE, CLUSTER_ARRIVE, UINT32_MAX, 0);
    enter_slot(0, 2);
    event(RT_EVENT_CLUSTER_WAIT, BARRIER, UINT32_MAX, 0);
}

static void copy_box(enum tensor tensor, uint64_t mbarrier, uint32_t box, uint32_t x, uint32_t y) {
    bool stores = tensor == TENSOR_C;
    if (!is_kind(PIPELINE_LIBRARY_GEMM))
        warp_event(&warp.encoder, &warp.packets,
                   &(struct warp_event){RT_EVENT_TENSOR_COPY,
                                        stores ? TENSOR_STORE : TENSOR_LOAD,
                                        1,
                                        stores ? RT_TENSOR_STORE : RT_TENSOR_LOAD,
                                        {warp.ticket, mbarrier},
                                        .later_operands = {tensor, box, x, y},
                                        4});
}

/* Each block loads its own rows of A, and for the whole cluster its share of B. */
static void load_boxes(uint32_t round) {
    const struct pipeline *pipeline = warp.pipeline;
    uint32_t full = mbarrier_of(FULL_AT, round);
    uint32_t stage = stage_to_fill(round);
    enter_slot(1 + round, 0);
    use_mbarrier(1, RT_MBARRIER_WAIT, !parity_of(round), mbarrier_of(EMPTY_AT, round));
    if (!is_kind(PIPELINE_LIBRARY_GEMM))
        use_mbarrier(1, RT_MBARRIER_EXPECT, stage_bytes(pipeline), full);
    use_mbarrier(1, RT_MBARRIER_ARRIVE, 1,
                 full | rt_pack(1 + parity_of(round), RT_MBARRIER_OPEN_PHASE));
    enter_slot(1 + round, 1);
    if (is_kind(PIPELINE_LIBRARY_GEMM) && has_fault(FAULT_WRONG_STAGE, round))
        access_rows(STORE, SHARED_WRITE, 4, stage, RT_WARP_LANES, 0, 4);
    uint32_t k = round % warp.rounds * ROW_BYTES / 2;
    for (uint32_t group = 0; group < pipeline->warpgroups; group++)
        copy_box(TENSOR_A, full, stage + group * ROWS * ROW_BYTES, k,
                 (warp.block % 32 * pipeline->warpgroups + group) * ROWS);
    uint32_t ranks = pipeline->cluster_blocks > 1 ? (1U << pipeline->cluster_blocks) - 1 : 0;
    for (uint32_t box = warp.rank; box < pipeline->columns / ROWS; box += pipeline->cluster_blocks)
        copy_box(TENSOR_B, full | rt_pack(ranks, RT_TENSOR_RECEIVERS),
                 stage + (pipeline->warpgroups + box) * ROWS * ROW_BYTES, k,
                 round / warp.rounds * pipeline->columns + box * ROWS);
}

static void copy_rows(uint32_t round) {
    const uint64_t pitch = 4 * (uint64_t)TENSOR_SIDE;
    enter_slot(1 + round, 0);
    use_mbarrier(UINT32_MAX, RT_MBARRIER_WAIT, !parity_of(round), mbarrier_of(EMPTY_AT, round));
    for (uint32_t row = warp.number % 2 * 2; row < RING_SIDE; row += 4) {
        for (uint32_t i = 0; i < 2; i++) {
            uint64_t x = i ? warp.block % 80 : round;
            uint64_t y = i ? round : warp.block / 80;
            access_rows(COPY, SHARED_WRITE, 4,
                        stage_to_fill(round) + i * RING_TILE_BYTES + row * RING_SIDE * 4,
                        RT_WARP_LANES, 0, 4);
            access_rows(COPY, RT_ACCESS_READ, 4,
                        TENSOR_AT(TENSOR_A + i) + (y * RING_SIDE + row) * pitch + x * RING_SIDE * 4,
                        RING_SIDE, pitch, 4);
        }
    }
    use_mbarrier(UINT32_MAX, RT_MBARRIER_TRACK_COPIES, 0, mbarrier_of(FULL_AT, round));
    use_mbarrier(UINT32_MAX, RT_MBARRIER_ARRIVE, 1, mbarrier_of(FULL_AT, round));
}

static void free_stage(uint32_t round) {
    uint32_t empty = mbarrier_of(EMPTY_AT, round);
    for (uint32_t rank = 0; rank < warp.pipeline->cluster_blocks; rank++)
        use_mbarrier(is_kind(PIPELINE_RING) ? UINT32_MAX : 1U << rank, RT_MBARRIER_ARRIVE, 1,
                     empty |
                         (rank == warp.rank ? rt_pack(1 + parity_of(round), RT_MBARRIER_OPEN_PHASE)
                                            : rt_pack(1 + rank, RT_SHARED_PEER)));
}

static void read_operand(enum site_name site, uint32_t address, uint32_t rows) {
    uint64_t descriptor = rt_pack(address / RT_MATRIX_UNIT_BYTES, RT_MATRIX_START) |
                          rt_pack(8 * ROW_BYTES / RT_MATRIX_UNIT_BYTES, RT_MATRIX_STRIDE_OFFSET) |
                          rt_pack(1, RT_MATRIX_SWIZZLE);
    uint32_t shape = rows / 8 | (uint32_t)rt_pack(2, RT_MATRIX_DEPTH);
    for (uint64_t i = 0; i < rows / 8; i++) {
        struct warp_access access = {site, UINT16_MAX, UINT16_MAX, SHARED_READ};
        for (uint32_t lane = 0; lane < RT_WARP_LANES / 2; lane++) {
            struct rt_matrix_piece piece = rt_matrix_piece(descriptor, shape, 0, lane);
            access.addresses[lane] = (piece.unit + i * piece.stride) * RT_MATRIX_UNIT_BYTES;
        }
        warp_access(&warp.encoder, &warp.packets, &access);
    }
}

static void multiply(uint32_t round) {
    const struct pipeline *pipeline = warp.pipeline;
    for (uint32_t step = 0; PRODUCT + step < SITE_COUNT; step++) {
        uint32_t start = stage_of(round) + 32 * step;
        read_operand(PRODUCT + step, start + warp.number / 4 * ROWS * ROW_BYTES, ROWS);
        read_operand(PRODUCT + step, start + pipeline->warpgroups * ROWS * ROW_BYTES,
                     pipeline->columns);
    }
    event(RT_EVENT_COMMIT_MATRICES, PRODUCT, UINT32_MAX, 0);
    event(RT_EVENT_AWAIT_MATRICES, PRODUCT, UINT32_MAX, 1);
}

static void read_tiles(uint32_t round) {
    const uint64_t row = RING_SIDE * sizeof(float);
    for (uint64_t k = 0; k < RING_SIDE; k++) {
        if (k % 4 == 0)
            access_rows(LOAD, SHARED_READ, 16, stage_of(round) + 2 * row * warp.number + 4 * k,
                        RING_SIDE, row, 0);
        access_rows(LOAD, SHARED_READ, 4, stage_of(round) + RING_TILE_BYTES + k * row, RING_SIDE, 0,
                    4);
    }
}

static void sync_warpgroup(void) {
    event(RT_EVENT_BARRIER, BARRIER, UINT32_MAX,
          (1 + warp.number / 4) | rt_pack(UINT64_C(4) * RT_WARP_LANES, RT_BARRIER_THREADS));
}

/* `x` and `y` are the corner of the warpgroup's tile, and `row` is this warp's first there. */
static void store_through_shared(uint32_t tile, uint32_t x, uint32_t y, uint32_t row) {
    const struct pipeline *pipeline = warp.pipeline;
    uint32_t product = product_at(pipeline, warp.number / 4);
    bool leads = warp.number % 4 == 0;
    if (leads && !has_fault_in_tile(FAULT_NO_STORE_WAIT, tile))
        event(RT_EVENT_AWAIT_BULK, TENSOR_STORE, 1, rt_pack(1, RT_BULK_READS_ONLY));
    sync_warpgroup();
    for (uint32_t column = 0; column < pipeline->columns; column += 16) {
        struct warp_access access = {MATRIX_STORE, UINT32_MAX, UINT16_MAX, SHARED_WRITE};
        for (uint32_t lane = 0; lane < RT_WARP_LANES; lane++)
            access.addresses[lane] = product +
                                     (column / ROWS * ROWS + row + lane % 16) * ROW_BYTES +
                                     ((column % ROWS / 8 + lane / 16) ^ lane % 8) * 16;
        warp_access(&warp.encoder, &warp.packets, &access);
    }
    if (!has_fault_in_tile(FAULT_NO_PROXY_FENCE, tile))
        event(RT_EVENT_PROXY_FENCE, MATRIX_STORE, UINT32_MAX, RT_SPACE_SHARED);
    sync_warpgroup();
    for (uint32_t column = 0; leads && column < pipeline->columns; column += ROWS)
        copy_box(TENSOR_C, 0, product + column * ROW_BYTES, x + column, y);
    if (leads)
        event(RT_EVENT_COMMIT_BULK, TENSOR_STORE, 1, 0);
}

static void store_tile(uint32_t tile, uint32_t id) {
    const struct pipeline *pipeline = warp.pipeline;
    const uint64_t pitch = 2 * (uint64_t)TENSOR_SIDE;
    uint32_t place = tile * pipeline->blocks + warp.block;
    uint32_t x = (place / 256 + id % 8) * pipeline->columns;
    uint32_t y = (place % 256 * pipeline->warpgroups + warp.number / 4) * ROWS;
    uint32_t row = warp.number % 4 * 16;
    row -= warp.number == 1 && has_fault_in_tile(FAULT_SHIFTED_STORE, tile);
    uint64_t corner = TENSOR_AT(TENSOR_C) + (y + row) * pitch + 2 * (uint64_t)x;
    if (is_kind(PIPELINE_RING))
        access_rows(STORE, RT_ACCESS_WRITE, 4, corner, 2, pitch, 4);
    else if (!is_kind(PIPELINE_DIRECT_GEMM))
        store_through_shared(tile, x, y, row);
    for (uint64_t i = 0; is_kind(PIPELINE_DIRECT_GEMM) && i < pipeline->columns / 4; i++)
        access_rows(STORE, RT_ACCESS_WRITE, 4, corner + i % 2 * 8 * pitch + i / 2 * 16, 4, pitch,
                    4);
}

/* A product is complete only in the next round, or at the end of its tile. */
static void consume(uint32_t round, uint32_t lag, uint32_t id) {
    bool ends_tile = (round + 1) % warp.rounds == 0;
    enter_slot(1 + round + lag, 2);
    if (warp.number || !has_fault(FAULT_READS_EARLY, round))
        use_mbarrier(UINT32_MAX, RT_MBARRIER_WAIT, parity_of(round), mbarrier_of(FULL_AT, round));
    bool frees_early = warp.number < 4 && has_fault(FAULT_FREES_EARLY, round);
    if (frees_early)
        free_stage(round);
    (is_kind(PIPELINE_RING) ? read_tiles : multiply)(round);
    enter_slot(1 + round + lag, 3);
    if (!is_kind(PIPELINE_RING) && round % warp.rounds &&
        (warp.number >= 4 || !has_fault(FAULT_FREES_EARLY, round - 1)))
        free_stage(round - 1);
    if (!is_kind(PIPELINE_RING) && ends_tile)
        event(RT_EVENT_AWAIT_MATRICES, PRODUCT, UINT32_MAX, 0);
    if ((is_kind(PIPELINE_RING) || ends_tile) && !frees_early)
        free_stage(round);
    enter_slot(1 + round + lag, 4);
    if (ends_tile)
        store_tile(round / warp.rounds, id);
}

static void run_warp(uint32_t id, uint32_t lag) {
    const struct pipeline *pipeline = warp.pipeline;
    uint32_t rounds = pipeline->tiles * warp.rounds;
    warp_start(&warp.encoder, id, warp.block, warp.number);
    set_up();
    for (uint32_t round = 0; round < rounds; round++) {
        if (warp.number < 4 * pipeline->warpgroups)
            consume(round, lag, id);
        else
            (is_kind(PIPELINE_RING) ? copy_rows : load_boxes)(round);
    }
    event(RT_EVENT_AWAIT_BULK, TENSOR_STORE, UINT32_MAX, 0);
    if (pipeline->cluster_blocks > 1 && !has_fault(FAULT_EXITS_EARLY, pipeline->faulty_round)) {
        enter_slot(rounds + pipeline->stages, 0);
        event(RT_EVENT_CLUSTER_ARRIVE, BARRIER, UINT32_MAX, 0);
        enter_slot(rounds + pipeline->stages, 1);
        event(RT_EVENT_CLUSTER_WAIT, BARRIER, UINT32_MAX, 0);
    }
    event(RT_EVENT_EXIT, BARRIER, UINT32_MAX, 0);
}

void write_pipeline_launch(struct rt_writer *writer, const struct pipeline *pipeline, uint32_t id) {
    uint32_t warps = 4 * pipeline->warpgroups + producer_warps(pipeline);
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_LAUNCH,
                                   .launch = {id, 1, .stack = 1, .grid = {pipeline->blocks, 1, 1},
                                              .block = {(uint64_t)warps * RT_WARP_LANES, 1, 1},
                                              .cluster = {pipeline->cluster_blocks, 1, 1}}});
    warp.pipeline = pipeline;
    for (warp.block = 0; warp.block < pipeline->blocks; warp.block++) {
        warp.rank = warp.block % pipeline->cluster_blocks;
        warp.rounds =
            pipeline->rounds + warp.block / pipeline->cluster_blocks * pipeline->more_rounds;
        uint32_t lag = 0;
        for (warp.number = 0; warp.number < warps; warp.number++) {
            lag = warp.number % 4 ? lag : random_below(pipeline->stages - 1);
            run_warp(id, lag);
        }
        write_simulated_packets(writer, &warp.packets, 0);
    }
}

static struct rt_site site_named(enum site_name name, bool is_library) {
    static const struct rt_site sites[] = {
        [INIT] = {.operation = RT_OP_MBARRIER},
        [ARRIVE] = {.operation = RT_OP_MBARRIER, .scope = RT_SCOPE_BLOCK},
        [WAIT] = {.operation = RT_OP_MBARRIER, .scope = RT_SCOPE_BLOCK},
        [CLUSTER_ARRIVE] = {.operation = RT_OP_CLUSTER_ARRIVE, .flags = RT_SITE_RELAXED},
        [BARRIER] = {.operation = RT_OP_BARRIER},
        [TENSOR_LOAD] = {.operation = RT_OP_ASYNC_COPY,
                         .flags = RT_SITE_TRANSFER | RT_SITE_ASYNC_PROXY},
        [TENSOR_STORE] = {.operation = RT_OP_ASYNC_COPY,
                          .flags = RT_SITE_BULK_GROUP | RT_SITE_ASYNC_PROXY},
        [COPY] = {.operation = RT_OP_ASYNC_COPY},
        [LOAD] = {.operation = RT_OP_LOAD},
        [STORE] = {.operation = RT_OP_STORE},
        [MATRIX_STORE] = {.operation = RT_OP_STORE, .flags = RT_SITE_WARP_WIDE},
        [PRODUCT] = {.operation = RT_OP_LOAD,
                     .flags = RT_SITE_MATRIX | RT_SITE_WARP_WIDE | RT_SITE_ASYNC_PROXY},
    };
    struct rt_site site = sites[name < PRODUCT ? name : PRODUCT];
    return (struct rt_site){
        1,        name,      site.operation, RT_SPACE_GENERIC, is_library ? 0 : site.scope,
        1 + name, site.flags};
}

void write_pipeline_kernel(struct rt_writer *writer, const struct pipeline *pipeline) {
    bool is_library = pipeline->kind == PIPELINE_LIBRARY_GEMM;
    for (enum site_name name = 0; name <= SITE_COUNT; name++) {
        struct rt_frame frame = {1 + name, 0, "simulated", "pipeline.cu", 1 + name, .offset = name};
        if (is_library)
            frame = (struct rt_frame){1 + name, 0, "simulated", .offset = name,
                                      .module = name == SITE_COUNT ? "libcublas.so" : ""};
        write_simulated_record(writer, (struct rt_record){RT_RECORD_FRAME, .frame = frame});
        write_simulated_record(
            writer, name == SITE_COUNT
                        ? (struct rt_record){RT_RECORD_STACK, .stack = {1, frame.id}}
                        : (struct rt_record){RT_RECORD_SITE, .site = site_named(name, is_library)});
    }
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_KERNEL,
                                   .kernel = {1, "simulated", is_library ? RT_ENGINE_BINARY : 0}});
    for (enum tensor tensor = TENSOR_A; tensor <= TENSOR_C; tensor++)
        write_simulated_record(
            writer, (struct rt_record){RT_RECORD_TENSOR_MAP,
                                       .tensor_map = {tensor,
                                                      TENSOR_AT(tensor),
                                                      2,
                                                      2,
                                                      ROW_BYTES,
                                                      .sizes = {TENSOR_SIDE, TENSOR_SIDE},
                                                      {2, 2 * (uint64_t)TENSOR_SIDE},
                                                      {ROW_BYTES / 2, ROWS},
                                                      {1, 1}}});
}
