/* simulate_training [OPTIONS] DIRECTORY LAUNCHES: writes DIRECTORY/simulated.tape, a long run in
 * the manner of PyTorch. Each launch reads the tensor of the one before and writes a new one, and
 * all but the first of each kernel are repeats. Each stream has a model of its own. A step begins
 * with a copy of its input, and ends with a wait. It has no hazard but that of -x.
 *
 *   -b N  gives each launch N blocks     -k N  has N kernels, and six times as many launches a step
 *   -s N  has N streams                  -e    launches each kernel early, to prefetch its weights
 *   -r    records every launch           -x    has a second stream read tensors without a wait
 *   -w    has one kernel take its weights from ever new places in its input
 */
#include "tests/support/simulated_trace.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum site_key {
    INPUT,
    WEIGHTS,
    OUTPUT,
    BUFFERS,
    TILE_STORE = BUFFERS,
    TILE_LOAD,
    TILE_BARRIER,
    SITES,
};

enum {
    MAX_KERNELS = 200,
    LAYERS_PER_KERNEL = 6,
    TENSORS = 61,
    WARPS = 4,
    ROUNDS = 8,
    LANE_BYTES = 4,
    ROW_BYTES = RT_WARP_LANES * LANE_BYTES,
    BLOCK_BYTES = WARPS * ROUNDS * ROW_BYTES,
    MAX_STREAMS = 8,
    ALLOCATOR_STACK = MAX_KERNELS + 1,
};

static struct rt_writer *writer;
static uint64_t blocks = 1, kernels = 150, streams = 1;
static bool starts_early, records_all, has_race, has_windows;

static void put(struct rt_record record) {
    write_simulated_record(writer, record);
}

static void put_stack(uint64_t id, const char *module) {
    uint64_t frame = id * PROGRAM_SITES + SITES;
    put((struct rt_record){RT_RECORD_FRAME,
                           .frame = {frame, 0, "step", .module = module, .offset = id}});
    put((struct rt_record){RT_RECORD_STACK, .stack = {id, frame}});
}

static void put_kernel(uint64_t id) {
    static const struct rt_site sites[SITES] = {
        [INPUT] = {.operation = RT_OP_LOAD, RT_SPACE_GLOBAL, .pointer = 1},
        [WEIGHTS] = {.operation = RT_OP_LOAD,
                     RT_SPACE_GLOBAL,
                     .flags = RT_SITE_BEFORE_WAIT,
                     .pointer = 2},
        [OUTPUT] = {.operation = RT_OP_STORE, RT_SPACE_GLOBAL, .pointer = 3},
        [TILE_STORE] = {.operation = RT_OP_STORE, RT_SPACE_SHARED},
        [TILE_LOAD] = {.operation = RT_OP_LOAD, RT_SPACE_SHARED},
        [TILE_BARRIER] = {.operation = RT_OP_BARRIER},
    };
    for (uint64_t key = 0; key < SITES; key++) {
        struct rt_site site = sites[key];
        site.kernel = id;
        site.key = key;
        site.frame = id * PROGRAM_SITES + key;
        put((struct rt_record){RT_RECORD_FRAME,
                               .frame = {site.frame, 0, "layer", "model.cu", site.frame}});
        put((struct rt_record){RT_RECORD_SITE, .site = site});
    }
    char *name = format_text("layer%d", (int)id);
    put((struct rt_record){RT_RECORD_KERNEL, .kernel = {id, name}});
    free(name);
    put_stack(id, "train");
}

static void put_rows(struct encoder *encoder, struct packets *packets, enum site_key key,
                     uint64_t address, uint64_t lane_stride, uint64_t row_stride) {
    uint8_t flags = (key == OUTPUT || key == TILE_STORE ? RT_ACCESS_WRITE : RT_ACCESS_READ) |
                    (key >= BUFFERS ? RT_ACCESS_SHARED : 0);
    struct warp_access access = {key, UINT32_MAX, (1U << LANE_BYTES) - 1, flags};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (size_t lane = 0; lane < RT_WARP_LANES; lane++)
            access.addresses[lane] = address + round * row_stride + lane * lane_stride;
        warp_access(encoder, packets, &access);
    }
}

/* A tensor is a matrix with a tile for each block. One kernel in three transposes its tiles, and
 * one reads only their first column. */
static void put_warp(const struct rt_launch *launch, uint32_t block, uint32_t warp,
                     const uint64_t buffers[BUFFERS]) {
    static struct encoder encoder;
    struct packets packets = {0};
    bool has_tiles = launch->kernel % 3 == 0;
    uint64_t row = (uint64_t)warp * ROUNDS;
    uint64_t pitch = has_tiles ? blocks * ROW_BYTES : ROW_BYTES;
    uint64_t offset = (uint64_t)block * (has_tiles ? ROW_BYTES : BLOCK_BYTES) + row * pitch;
    warp_start(&encoder, (uint32_t)launch->id, block, warp);
    put_rows(&encoder, &packets, WEIGHTS, buffers[WEIGHTS] + row * ROW_BYTES, LANE_BYTES,
             ROW_BYTES);
    put_rows(&encoder, &packets, INPUT, buffers[INPUT] + offset,
             launch->kernel % 3 == 1 ? 0 : LANE_BYTES, pitch);
    if (has_tiles) {
        put_rows(&encoder, &packets, TILE_STORE, row * ROW_BYTES, LANE_BYTES, ROW_BYTES);
        warp_event(&encoder, &packets,
                   &(struct warp_event){RT_EVENT_BARRIER, TILE_BARRIER, UINT32_MAX});
        put_rows(&encoder, &packets, TILE_LOAD, row * LANE_BYTES, ROW_BYTES, LANE_BYTES);
    }
    put_rows(&encoder, &packets, OUTPUT, buffers[OUTPUT] + offset, LANE_BYTES, pitch);
    warp_event(&encoder, &packets,
               &(struct warp_event){RT_EVENT_EXIT, 0, UINT32_MAX, .last = true});
    write_simulated_packets(writer, &packets, 0);
}

static uint64_t layers(void) {
    return kernels * LAYERS_PER_KERNEL;
}

static uint64_t model_at(uint64_t stream) {
    return UINT64_C(0x7f0000000000) + (stream << 36);
}

static uint64_t tensor_at(uint64_t stream, uint64_t layer) {
    uint64_t place = layer % layers() ? 1 + layer % layers() % TENSORS : 0;
    return model_at(stream) + place * blocks * BLOCK_BYTES;
}

static uint64_t weights_at(uint64_t stream, uint64_t layer) {
    return model_at(stream) + ((TENSORS + 1) * blocks + layer) * BLOCK_BYTES;
}

static void put_tensor(uint64_t action, uint64_t address, uint64_t size) {
    put((struct rt_record){
        RT_RECORD_SUBALLOCATION,
        .suballocation = {RT_ALLOCATOR_TORCH, action, address, size, .stack = ALLOCATOR_STACK}});
}

static void put_model(uint64_t stream) {
    put((struct rt_record){RT_RECORD_STREAM, .stream = {stream, RT_STREAM_NON_BLOCKING}});
    put((struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {model_at(stream),
                                          weights_at(stream, layers()) - model_at(stream),
                                          RT_MEMORY_DEVICE, ALLOCATOR_STACK, RT_ALLOCATION_BLANK}});
    put_tensor(RT_SUB_ALLOCATE, tensor_at(stream, 0), blocks * BLOCK_BYTES);
    for (uint64_t layer = 0; layer < layers(); layer++)
        put_tensor(RT_SUB_ALLOCATE, weights_at(stream, layer), BLOCK_BYTES);
}

static void put_copy(uint64_t stream, uint64_t source, uint64_t target) {
    put((struct rt_record){RT_RECORD_TRANSFER,
                           .transfer = {1, stream, ALLOCATOR_STACK, .width = blocks * BLOCK_BYTES,
                                        .height = 1, .source = source, .target = target}});
}

static void put_launch(uint64_t id, uint64_t stream, uint64_t layer) {
    static uint64_t originals[MAX_KERNELS];
    static uint64_t first_buffers[MAX_KERNELS][BUFFERS];
    uint64_t kernel = layer % kernels;
    uint64_t window = layer * LANE_BYTES % ((blocks - 1) * BLOCK_BYTES + LANE_BYTES);
    const uint64_t buffers[] = {tensor_at(stream, layer),
                                has_windows && !kernel ? tensor_at(stream, layer) + window
                                                       : weights_at(stream, layer % layers()),
                                tensor_at(stream, layer + 1)};
    struct rt_launch launch = {id,
                               kernel + 1,
                               1,
                               stream,
                               kernel + 1,
                               starts_early ? RT_LAUNCH_EARLY : 0,
                               .grid = {blocks, 1, 1},
                               .block = {(uint64_t)WARPS * RT_WARP_LANES, 1, 1},
                               .original = records_all ? 0 : originals[kernel]};
    if (!originals[kernel]) {
        originals[kernel] = id;
        memcpy(first_buffers[kernel], buffers, sizeof buffers);
        launch.flags |= RT_LAUNCH_MAY_BE_ORIGINAL;
        put_kernel(launch.kernel);
    }
    for (size_t i = 0; launch.original && i < BUFFERS; i++)
        launch.moves += buffers[i] != first_buffers[kernel][i];
    put_tensor(RT_SUB_ALLOCATE, buffers[OUTPUT], blocks * BLOCK_BYTES);
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    for (size_t i = 0; launch.original && i < BUFFERS; i++)
        if (buffers[i] != first_buffers[kernel][i])
            put((struct rt_record){RT_RECORD_MOVE,
                                   .move = {id, i + 1, buffers[i] - first_buffers[kernel][i]}});
    for (uint32_t block = 0; !launch.original && block < blocks; block++)
        for (uint32_t warp = 0; warp < WARPS; warp++)
            put_warp(&launch, block, warp, buffers);
    put_tensor(RT_SUB_FREE, buffers[INPUT], 0);
}

static void put_run(uint64_t launches) {
    const uint64_t pageable = 0x1000;
    put((struct rt_record){RT_RECORD_PROCESS, .process.kinds = UINT64_MAX});
    put_stack(ALLOCATOR_STACK, "libc10_cuda.so");
    put((struct rt_record){RT_RECORD_SUBALLOCATION,
                           .suballocation = {RT_ALLOCATOR_TORCH, RT_SUB_FOLLOWED}});
    put((struct rt_record){RT_RECORD_STREAM, .stream = {streams + 1, RT_STREAM_NON_BLOCKING}});
    for (uint64_t stream = 1; stream <= streams; stream++)
        put_model(stream);
    for (uint64_t i = 0; i < launches; i++) {
        uint64_t stream = i % streams + 1;
        uint64_t layer = i / streams;
        if (layer % layers() == 0)
            put_copy(stream, pageable, tensor_at(stream, 0));
        put_launch(i + 1, stream, layer);
        if (has_race && layer % layers() == layers() / 2)
            put_copy(streams + 1, tensor_at(stream, layer + 1), pageable);
        if ((i + 1) % (streams * layers()) == 0)
            put((struct rt_record){RT_RECORD_SYNC});
    }
}

int main(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "b:k:s:erwx")) != -1;) {
        blocks = option == 'b' ? strtoull(optarg, NULL, 10) : blocks;
        kernels = option == 'k' ? strtoull(optarg, NULL, 10) : kernels;
        streams = option == 's' ? strtoull(optarg, NULL, 10) : streams;
        starts_early |= option == 'e';
        records_all |= option == 'r';
        has_windows |= option == 'w';
        has_race |= option == 'x';
    }
    if (argc - optind != 2 || !blocks || kernels - 1 >= MAX_KERNELS || streams - 1 >= MAX_STREAMS)
        return 2;
    writer = begin_simulation(argv[optind]);
    put_run(strtoull(argv[optind + 1], NULL, 10));
    return rt_writer_close(writer) != RT_OK;
}
