// host_calls SCENARIO [fixed]: ways in which the host orders work, or touches memory.
// A line that a scenario's report must name ends in a comment with the scenario's name.
// clang-format off
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

bool fixed;
int *x, *y, *out; // 64 KiB each, and written.
cudaStream_t a, b;
__constant__ int table[64];
__device__ int *heap_table;

__global__ void put(int *to) {
    to[threadIdx.x] = threadIdx.x; // PUT
}

__global__ void get(const int *from, int *to) {
    int value = from[threadIdx.x]; // GET
    to[threadIdx.x] = value;
}

__global__ void trigger_then_put(int *to) {
    cudaTriggerProgrammaticLaunchCompletion();
    to[threadIdx.x] = 1; // TRIGGER
}

__global__ void get_then_wait(const int *from, int *to, bool waits_first) {
    if (waits_first) {
        cudaGridDependencySynchronize();
        to[threadIdx.x] = from[threadIdx.x];
    } else {
        to[threadIdx.x] = 2 * __ldcg(&from[threadIdx.x]); // EARLY
    }
}

__global__ void look_up(int *to) {
    to[threadIdx.x] = table[threadIdx.x]; // LOOKUP
}

__global__ void count(int *counter, int limit, cudaGraphConditionalHandle handle) {
    cudaGraphSetConditional(handle, ++*counter < limit);
}

// It races only in the loop's last iteration.
__global__ void collide_late(const int *counter, int *to, int last) {
    to[*counter == last ? 0 : blockIdx.x] = blockIdx.x; // LATE
}

__global__ void heap_create() {
    heap_table = (int *)malloc(256);
    for (int i = 0; i < 64; i++)
        heap_table[i] = 0;
}

__global__ void heap_get(int *to) {
    int *cells = heap_table;
    int value = cells[threadIdx.x]; // HEAP
    to[threadIdx.x] = value;
}

__global__ void heap_free() {
    free(heap_table);
}

__global__ void heap_scratch(int *to) {
    volatile int *own = (int *)malloc(64);
    *own = 1;
    to[threadIdx.x] = *own;
    free((void *)own);
}

#define MUST(call) must(int(call), __LINE__)
void must(int result, int line) {
    if (result)
        fprintf(stderr, "line %d: error %d\n", line, result), exit(9);
}

cudaEvent_t new_event() {
    cudaEvent_t event;
    MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

void let_wait(cudaStream_t waiter, cudaStream_t awaited) {
    cudaEvent_t event = new_event();
    cudaEventRecord(event, awaited);
    cudaStreamWaitEvent(waiter, event);
}

// The usual end: stream b reads what stream a has written.
void get_in_b(const int *from) {
    if (fixed)
        let_wait(b, a);
    get<<<1, 32, 0, b>>>(from, out);
}

template <class Body> cudaGraph_t capture(Body body) {
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    body();
    MUST(cudaStreamEndCapture(a, &graph));
    return graph;
}

// As PyTorch does, it destroys the graph before the first launch.
cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t instance;
    MUST(cudaGraphInstantiate(&instance, graph));
    MUST(cudaGraphDestroy(graph));
    return instance;
}

void launch(cudaGraph_t graph, int times = 1) {
    cudaGraphExec_t instance = instantiate(graph);
    while (times--)
        MUST(cudaGraphLaunch(instance, a));
    MUST(cudaGraphExecDestroy(instance));
}

template <class Body> void capture_into(cudaGraph_t graph, Body body) {
    MUST(cudaStreamBeginCaptureToGraph(a, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    body();
    MUST(cudaStreamEndCapture(a, &graph));
}

struct conditional {
    cudaGraph_t graph, *bodies;
    cudaGraphConditionalHandle handle;
    cudaGraphNode_t node;
};

conditional new_conditional(cudaGraphConditionalNodeType type, unsigned bodies) {
    conditional made;
    MUST(cudaGraphCreate(&made.graph, 0));
    MUST(cudaGraphConditionalHandleCreate(&made.handle, made.graph, 1, cudaGraphCondAssignDefault));
    cudaGraphNodeParams node = {cudaGraphNodeTypeConditional};
    node.conditional = {made.handle, type, bodies};
#if CUDART_VERSION >= 13000
    MUST(cudaGraphAddNode(&made.node, made.graph, nullptr, nullptr, 0, &node));
#else
    MUST(cudaGraphAddNode(&made.node, made.graph, nullptr, 0, &node));
#endif
    made.bodies = node.conditional.phGraph_out;
    return made;
}

void launch_with(cudaLaunchAttribute attribute, int *to) {
    cudaLaunchConfig_t config = {dim3(1), dim3(32), 0, a, &attribute, 1};
    MUST(cudaLaunchKernelEx(&config, trigger_then_put, to));
}

void copy_batch(std::vector<void *> targets, std::vector<const void *> sources) {
    std::vector<size_t> sizes(targets.size(), 128);
    size_t first = 0;
    cudaMemcpyAttributes how = {cudaMemcpySrcAccessOrderStream};
#if CUDART_VERSION >= 13000
    MUST(cudaMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), sizes.size(), &how, &first, 1, a)); // BATCH
#else
    MUST(cudaMemcpyBatchAsync(targets.data(), (void **)sources.data(), sizes.data(), sizes.size(),
                              &how, &first, 1, nullptr, a));
#endif
}

// Three slices of four rows of 128 bytes, from byte 2 * 4096 + 512 of x.
void copy_slices() {
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {y, 512, 512, 8};
    copy.dstPtr = {x, 512, 512, 8};
    copy.dstPos = {0, 1, 2};
    copy.extent = {128, 4, 3};
    copy.kind = cudaMemcpyDefault;
    MUST(cudaMemcpy3DAsync(&copy, a)); // SLICES
}

// In the last slice, or else in the gap before it.
void get_from_slices() {
    get<<<1, 32, 0, b>>>(x + (4 * 4096 + (fixed ? 0 : 512)) / 4, out);
}

cudaArray_t new_array() {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    MUST(cudaMallocArray(&array, &format, 64, 64));
    return array;
}

// One piece of memory, mapped so often in a row.
int *map_memory(size_t times, size_t *size) {
    CUmemAllocationProp what = {CU_MEM_ALLOCATION_TYPE_PINNED};
    what.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc access = {what.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr start;
    MUST(cuMemGetAllocationGranularity(size, &what, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    MUST(cuMemCreate(&memory, *size, &what, 0));
    MUST(cuMemAddressReserve(&start, times * *size, 0, 0, 0));
    for (size_t i = 0; i < times; i++)
        MUST(cuMemMap(start + i * *size, *size, 0, memory, 0));
    MUST(cuMemSetAccess(start, times * *size, &access, 1));
    return (int *)start;
}

void put_at_end(int *buffer) {
    put<<<1, fixed ? 25 : 26, 0, a>>>(buffer);
}

const std::map<std::string, void (*)()> scenarios = {
    {"symbol_upload", [] {
         int values[64] = {};
         cudaMemcpyToSymbol(table, values, sizeof values); // symbol_upload
         if (fixed)
             cudaStreamSynchronize(0);
         look_up<<<1, 32, 0, b>>>(out);
     }},
    {"synchronous_memory", [] {
         int values[32] = {}, is_on = 1;
         if (fixed)
             MUST(cuPointerSetAttribute(&is_on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, (CUdeviceptr)x));
         cudaMemcpy(x, values, sizeof values, cudaMemcpyHostToDevice); // synchronous_memory
         get<<<1, 32, 0, b>>>(x, out);
     }},
    {"unmap", [] {
         size_t size;
         int *mapped = map_memory(1, &size);
         put<<<1, 32, 0, a>>>(x);
         MUST(cuMemUnmap((CUdeviceptr)mapped, size));
         get_in_b(x);
     }},
    {"reused_event", [] {
         cudaEvent_t event = new_event();
         put<<<1, 32, 0, a>>>(x);
         cudaEventRecord(event, a);
         if (!fixed)
             cudaEventDestroy(event), event = new_event();
         cudaStreamWaitEvent(b, event);
         get<<<1, 32, 0, b>>>(x, out);
     }},
    {"start_event", [] {
         cudaLaunchAttribute attribute = {cudaLaunchAttributeLaunchCompletionEvent};
         attribute.val.launchCompletionEvent.event = new_event();
         put<<<1, 32, 0, a>>>(y);
         launch_with(attribute, x);
         cudaStreamWaitEvent(b, attribute.val.launchCompletionEvent.event);
         get<<<1, 32, 0, b>>>(fixed ? y : x, out);
     }},
    {"programmatic_event", [] {
         cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticEvent};
         attribute.val.programmaticEvent.event = new_event();
         launch_with(attribute, x);
         cudaStreamWaitEvent(b, attribute.val.programmaticEvent.event);
         get_then_wait<<<1, 32, 0, b>>>(x, out, fixed);
     }},
    {"graph_start_port", [] {
         launch(capture([] {
             cudaLaunchAttribute attribute = {cudaLaunchAttributeLaunchCompletionEvent};
             attribute.val.launchCompletionEvent.event = new_event();
             put<<<1, 32, 0, a>>>(y);
             launch_with(attribute, x);
             cudaStreamWaitEvent(b, attribute.val.launchCompletionEvent.event);
             get<<<1, 32, 0, b>>>(fixed ? y : x, out);
             let_wait(a, b);
         }));
     }},
    {"graph_events", [] {
         static cudaEvent_t event = new_event();
         launch(capture([] {
             if (!fixed)
                 cudaEventRecordWithFlags(event, a, cudaEventRecordExternal);
             put<<<1, 32, 0, a>>>(x);
             if (fixed)
                 cudaEventRecordWithFlags(event, a, cudaEventRecordExternal);
         }));
         cudaStreamWaitEvent(b, event);
         get<<<1, 32, 0, b>>>(x, out);
     }},
    {"graph_free", [] {
         cudaGraphExec_t instance = instantiate(capture([] {
             int *scratch;
             cudaMallocAsync(&scratch, 128, a);
             let_wait(b, a);
             put<<<1, 32, 0, b>>>(scratch);
             if (fixed)
                 let_wait(a, b);
             cudaFreeAsync(scratch, a);
             let_wait(a, b);
         }));
         for (int i = 0; i < 2; i++)
             cudaGraphLaunch(instance, a); // graph_free
     }},
    {"graph_children", [] {
         cudaGraph_t graph;
         cudaGraphNode_t first, second;
         cudaGraphCreate(&graph, 0);
         MUST(cudaGraphAddChildGraphNode(&first, graph, nullptr, 0,
                                         capture([] { put<<<1, 32, 0, a>>>(x); })));
         MUST(cudaGraphAddChildGraphNode(&second, graph, &first, fixed,
                                         capture([] { get<<<1, 32, 0, a>>>(x, out); })));
         launch(graph, 2);
     }},
    {"graph_update", [] {
         cudaGraphExec_t instance = instantiate(
             capture([] { cudaMemcpyAsync(x, y, 1024, cudaMemcpyDefault, a); }));
         cudaGraph_t moved = capture(
             [] { cudaMemcpyAsync(x + 1024, y, 1024, cudaMemcpyDefault, a); });
         cudaGraphExecUpdateResultInfo result;
         MUST(cudaGraphExecUpdate(instance, moved, &result));
         cudaGraphDestroy(moved);
         cudaGraphLaunch(instance, a); // graph_update
         get<<<1, 32, 0, b>>>(fixed ? x : x + 1024 + 128, out);
     }},
    {"graph_slices", [] {
         cudaGraphLaunch(instantiate(capture(copy_slices)), a); // graph_slices
         get_from_slices();
     }},
    {"loop_late", [] {
         static conditional loop = new_conditional(cudaGraphCondTypeWhile, 1);
         capture_into(loop.bodies[0], [] {
             collide_late<<<2, 1, 0, a>>>(x, out, fixed ? -1 : 39);
             count<<<1, 1, 0, a>>>(x, 40, loop.handle);
         });
         launch(loop.graph, 3);
     }},
    {"loop_branches", [] {
         static conditional loop = new_conditional(cudaGraphCondTypeWhile, 1);
         capture_into(loop.bodies[0], [] {
             let_wait(b, a);
             put<<<1, 32, 0, a>>>(y);
             get_in_b(y);
             let_wait(a, b);
             count<<<1, 1, 0, a>>>(x, 3, loop.handle);
         });
         launch(loop.graph, 2);
     }},
    {"if_else", [] {
         conditional choice = new_conditional(cudaGraphCondTypeIf, 2);
         capture_into(choice.bodies[fixed], [] { put<<<1, 32, 0, a>>>(x); });
         capture_into(choice.bodies[!fixed], [] { put<<<1, 32, 0, a>>>(y); });
         launch(choice.graph);
         get<<<1, 32, 0, b>>>(x, out);
     }},
    {"slices", [] { copy_slices(), get_from_slices(); }},
    {"row_gaps", [] {
         int *pitched;
         cudaMalloc(&pitched, 4096);
         cudaMemcpy2DAsync(pitched, 512, y, 512, 128, 8, cudaMemcpyDefault, a);
         get<<<1, 32, 0, a>>>(pitched + (fixed ? 128 : 160), out);
     }},
    {"from_array", [] {
         cudaMemcpy2DFromArrayAsync(x, 512, new_array(), 0, 0, 128, 4, cudaMemcpyDefault, a); // from_array
         get_in_b(x + 128);
     }},
    {"within_array", [] {
         cudaArray_t array = new_array();
         cudaMemcpy2DToArrayAsync(array, 0, 0, x, 512, 128, 4, cudaMemcpyDefault, a); // within_array
         cudaMemcpy2DFromArrayAsync(y, 512, array, 0, fixed ? 4 : 3, 128, 4, cudaMemcpyDefault, b); // within_array
     }},
    {"within_batch", [] {
         copy_batch({x, x + (fixed ? 32 : 16)}, {y, y + 32});
     }},
    {"stream_write", [] {
         MUST(cuStreamWriteValue32(a, (CUdeviceptr)x, 5, 0)); // stream_write
         get_in_b(x);
     }},
    {"stream_wait", [] {
         put<<<1, 32, 0, a>>>(x);
         MUST(cuStreamWriteValue64(a, (CUdeviceptr)y, 1, 0));
         put<<<1, 32, 0, a>>>(x);
         MUST(cuStreamWriteValue64(a, (CUdeviceptr)y, 2, 0));
         MUST(cuStreamWaitValue64(b, (CUdeviceptr)y, fixed ? 2 : 1, CU_STREAM_WAIT_VALUE_GEQ));
         get<<<1, 32, 0, b>>>(x, out);
     }},
    {"graph_stream_write", [] {
         cudaGraphLaunch(instantiate(capture([] { cuStreamWriteValue32(a, (CUdeviceptr)x, 5, 0); })), a); // graph_stream_write
         get_in_b(x);
     }},
    {"heap_free", [] {
         heap_create<<<1, 1, 0, a>>>();
         cudaDeviceSynchronize();
         heap_get<<<1, 32, 0, a>>>(out);
         if (fixed)
             let_wait(b, a);
         heap_free<<<1, 1, 0, b>>>(); // heap_free
         for (int i = 0; fixed && i < 4; i++)
             heap_scratch<<<1, 32, 0, i % 2 ? a : b>>>(x + 32 * i);
     }},
    {"copy_to_alias", [] {
         size_t size;
         int *ring = map_memory(2, &size);
         cudaMemcpyAsync(ring + size / 4 - 32, y, 256, cudaMemcpyDefault, a); // copy_to_alias
         get_in_b(ring);
     }},
    {"beside_managed", [] {
         int *buffer;
         cudaMallocManaged(&buffer, 100), put_at_end(buffer);
     }},
    {"beside_pinned", [] {
         int *buffer;
         cudaMallocHost(&buffer, 100), put_at_end(buffer);
     }},
    {"beside_registered", [] {
         int *buffer = (int *)aligned_alloc(4096, 4096);
         MUST(cudaHostRegister(buffer, 100, cudaHostRegisterMapped)), put_at_end(buffer);
     }},
    {"beside_graph_memory", [] {
         launch(capture([] {
             int *buffer;
             cudaMallocAsync(&buffer, 100, a), put_at_end(buffer), cudaFreeAsync(buffer, a);
         }));
     }},
};

int main(int argc, char **argv) {
    fixed = argc > 2;
    for (int **buffer : {&x, &y, &out})
        MUST(cudaMalloc(buffer, 1 << 16)), cudaMemset(*buffer, 0, 1 << 16);
    for (cudaStream_t *stream : {&a, &b})
        cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    put<<<1, 32>>>(out);
    cudaDeviceSynchronize();
    scenarios.at(argv[1])();
    MUST(cudaDeviceSynchronize());
}
