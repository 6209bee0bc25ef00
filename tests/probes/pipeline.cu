// pipeline [WORD...]: five launches whose stores depend neither on timing nor on addresses.
//   moved   unrelated allocations lie before and between the buffers
//   graph   the launches are a graph's
//   other   the third launch stores one other value
//   rotated the fourth stores its values 256 bytes further on
#include <cuda_runtime.h>
#include <string.h>

enum {
    COUNT = 1 << 18,
};

__device__ unsigned next_item, total;

__global__ void fill(int4 *out, char *bytes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = {i, 5000 + i, -i, 70000};
    bytes[i] = (char)(i * 7);
}

__global__ void point(int **table, int *first, int *second) {
    table[threadIdx.x] = (threadIdx.x % 2 ? first : second) + threadIdx.x * 100;
}

// Which thread gets which item differs from run to run.
__global__ void share_out(const int *in, int *out, int odd_one) {
    unsigned item = atomicAdd(&next_item, 1);
    out[item] = in[item] + (item == 12345 ? odd_one : 0);
}

__global__ void rotate(const int *in, int *out, int distance) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[(i + distance) % COUNT] = in[i];
}

__global__ void add_up(const int *in) {
    atomicAdd(&total, in[blockIdx.x * blockDim.x + threadIdx.x]);
}

static bool has(char **words, const char *word) {
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static int *allocate(size_t bytes, bool is_moved) {
    void *memory;
    if (is_moved) {
        cudaMalloc(&memory, 3 << 20);
        cudaMalloc(&memory, 700);
    }
    cudaMalloc(&memory, bytes);
    return (int *)memory;
}

int main(int, char **argv) {
    int *buffers[4];
    for (int *&buffer : buffers)
        buffer = allocate(COUNT * sizeof(int), has(argv, "moved"));
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    if (has(argv, "graph"))
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    fill<<<COUNT / 1024, 256, 0, stream>>>((int4 *)buffers[0], (char *)buffers[3]);
    point<<<1, 50, 0, stream>>>((int **)buffers[3], buffers[1], buffers[2]);
    share_out<<<COUNT / 256, 256, 0, stream>>>(buffers[0], buffers[1], has(argv, "other"));
    rotate<<<COUNT / 256, 256, 0, stream>>>(buffers[1], buffers[2], has(argv, "rotated") ? 64 : 0);
    add_up<<<COUNT / 256, 256, 0, stream>>>(buffers[2]);
    if (has(argv, "graph")) {
        cudaGraph_t graph;
        cudaGraphExec_t instance;
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&instance, graph);
        cudaGraphLaunch(instance, stream);
    }
    return cudaDeviceSynchronize();
}
