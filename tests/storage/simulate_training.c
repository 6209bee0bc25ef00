/* simulate_training DIRECTORY LAUNCHES [STREAMS]: writes DIRECTORY/simulated.tape, a long run in
 * the manner of PyTorch. Each launch reads the tensor of the one before and writes a new one, and
 * all but the first of each kernel are repeats. Each stream has a model of its own, and the host
 * waits once a step. It has no hazard. */
#include "tests/support/simulated_trace.h"

#include "analyzer/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    KERNELS = 200,
    STEP_LAUNCHES = 6 * KERNELS,
    BUFFERS = 3, /* Input, weights and output. */
    TENSORS = 61,
    TENSOR_BYTES = 512,
    WEIGHTS_OFFSET = 1 << 20,
    MODEL_BYTES = 2 << 20,
    MAX_STREAMS = 8,
    ALLOCATOR_STACK = KERNELS + 1,
};

static struct rt_writer *writer;

static void put(struct rt_record record) {
    write_simulated_record(writer, record);
}

static void put_stack(uint64_t id, const char *module) {
    uint64_t frame = id * PROGRAM_SITES + BUFFERS;
    put((struct rt_record){RT_RECORD_FRAME,
                           .frame = {frame, 0, "step", .module = module, .offset = id}});
    put((struct rt_record){RT_RECORD_STACK, .stack = {id, frame}});
}

static void put_kernel(uint64_t id) {
    for (uint64_t key = 0; key < BUFFERS; key++) {
        uint64_t frame = id * PROGRAM_SITES + key;
        put((struct rt_record){RT_RECORD_FRAME, .frame = {frame, 0, "layer", "model.cu", frame}});
        put((struct rt_record){RT_RECORD_SITE,
                               .site = {id, key, key == BUFFERS - 1 ? RT_OP_STORE : RT_OP_LOAD,
                                        RT_SPACE_GLOBAL, .frame = frame, .pointer = key + 1}});
    }
    char *name = format_text("layer%d", (int)id);
    put((struct rt_record){RT_RECORD_KERNEL, .kernel = {id, name}});
    free(name);
    put_stack(id, "train");
}

static void put_events(uint32_t launch, const uint64_t buffers[BUFFERS]) {
    static struct encoder encoder;
    struct packets packets = {0};
    warp_start(&encoder, launch, 0, 0);
    for (uint32_t key = 0; key < BUFFERS; key++) {
        struct warp_access access = {key, UINT32_MAX, 0xf,
                                     key == BUFFERS - 1 ? RT_ACCESS_WRITE : RT_ACCESS_READ};
        for (size_t lane = 0; lane < RT_WARP_LANES; lane++)
            access.addresses[lane] = buffers[key] + 4 * lane;
        warp_access(&encoder, &packets, &access);
    }
    warp_event(&encoder, &packets,
               &(struct warp_event){RT_EVENT_EXIT, 0, UINT32_MAX, .last = true});
    write_simulated_packets(writer, &packets, 0);
}

static uint64_t model_at(uint64_t stream) {
    return UINT64_C(0x7f0000000000) + stream * MODEL_BYTES;
}

static uint64_t tensor_at(uint64_t stream, uint64_t layer) {
    return model_at(stream) + layer % STEP_LAUNCHES % TENSORS * TENSOR_BYTES;
}

static void put_tensor(uint64_t action, uint64_t address) {
    put((struct rt_record){RT_RECORD_SUBALLOCATION,
                           .suballocation = {RT_ALLOCATOR_TORCH, action, address,
                                             action == RT_SUB_ALLOCATE ? TENSOR_BYTES : 0,
                                             .stack = ALLOCATOR_STACK}});
}

static void put_model(uint64_t stream) {
    put((struct rt_record){RT_RECORD_STREAM, .stream = {stream, RT_STREAM_NON_BLOCKING}});
    put((struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {model_at(stream), MODEL_BYTES, RT_MEMORY_DEVICE,
                                          ALLOCATOR_STACK, RT_ALLOCATION_BLANK}});
    put_tensor(RT_SUB_ALLOCATE, tensor_at(stream, 0));
    for (uint64_t layer = 0; layer < STEP_LAUNCHES; layer++)
        put_tensor(RT_SUB_ALLOCATE, model_at(stream) + WEIGHTS_OFFSET + layer * TENSOR_BYTES);
}

static void put_launch(uint64_t id, uint64_t stream, uint64_t layer) {
    static uint64_t originals[KERNELS];
    static uint64_t first_buffers[KERNELS][BUFFERS];
    uint64_t kernel = layer % KERNELS;
    const uint64_t buffers[] = {tensor_at(stream, layer),
                                model_at(stream) + WEIGHTS_OFFSET +
                                    layer % STEP_LAUNCHES * TENSOR_BYTES,
                                tensor_at(stream, layer + 1)};
    struct rt_launch launch = {id,
                               kernel + 1,
                               1,
                               stream,
                               kernel + 1,
                               .grid = {1, 1, 1},
                               .block = {RT_WARP_LANES, 1, 1},
                               .original = originals[kernel]};
    if (!launch.original) {
        originals[kernel] = id;
        memcpy(first_buffers[kernel], buffers, sizeof buffers);
        launch.flags = RT_LAUNCH_MAY_BE_ORIGINAL;
        put_kernel(launch.kernel);
    }
    for (size_t i = 0; i < BUFFERS; i++)
        launch.moves += buffers[i] != first_buffers[kernel][i];
    put_tensor(RT_SUB_ALLOCATE, buffers[BUFFERS - 1]);
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    for (size_t i = 0; i < BUFFERS; i++)
        if (buffers[i] != first_buffers[kernel][i])
            put((struct rt_record){RT_RECORD_MOVE,
                                   .move = {id, i + 1, buffers[i] - first_buffers[kernel][i]}});
    if (!launch.original)
        put_events((uint32_t)id, buffers);
    put_tensor(RT_SUB_FREE, buffers[0]);
}

int main(int argc, char **argv) {
    uint64_t streams = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
    if (argc < 3 || !streams || streams > MAX_STREAMS)
        return 2;
    uint64_t launches = strtoull(argv[2], NULL, 10);
    writer = begin_simulation(argv[1]);
    put((struct rt_record){RT_RECORD_PROCESS, .process.kinds = UINT64_MAX});
    put_stack(ALLOCATOR_STACK, "libc10_cuda.so");
    put((struct rt_record){RT_RECORD_SUBALLOCATION,
                           .suballocation = {RT_ALLOCATOR_TORCH, RT_SUB_FOLLOWED}});
    for (uint64_t stream = 1; stream <= streams; stream++)
        put_model(stream);
    for (uint64_t i = 0; i < launches; i++) {
        put_launch(i + 1, i % streams + 1, i / streams);
        if ((i + 1) % (streams * STEP_LAUNCHES) == 0)
            put((struct rt_record){RT_RECORD_SYNC});
    }
    return rt_writer_close(writer) != RT_OK;
}
