// Large launches, most of whose warps the inline engine predicts.
//   predicted NAME STRAY    With STRAY 1, one block in the middle writes into its neighbour's part.
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

__global__ void copy(const int *in, int *out, unsigned stray_block, unsigned count) {
    __shared__ int tile[1024];
    unsigned threads = blockDim.x * blockDim.y;
    unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned index = block * threads + thread;
    if (index >= count)
        return;
    tile[thread] = in[index];
    __syncthreads();
    out[index + (block == stray_block && thread == threads - 1)] = tile[thread / 2]; // HAZARD
}

enum {
    COUNT = 1 << 21,
    STREAMS = 24
};

int main(int, char **argv) {
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    unsigned stray = atoi(argv[2]) ? 3000 : ~0U;
    int *in = nullptr, *out = nullptr;
    cudaMalloc(&in, COUNT * sizeof *in);
    cudaMalloc(&out, (size_t)STREAMS * COUNT * sizeof *out);
    cudaMemset(in, 0, COUNT * sizeof *in);
    cudaDeviceSynchronize();
    if (is("line")) {
        copy<<<COUNT / 256, 256>>>(in, out, stray, COUNT - 77);
    } else if (is("plane")) {
        copy<<<dim3(64, 128), dim3(16, 16)>>>(in, out, stray, COUNT);
    } else if (is("volume")) {
        copy<<<dim3(16, 4, 128), 256>>>(in, out, stray, COUNT);
    } else if (is("ragged")) {
        copy<<<COUNT / 200, 200>>>(in, out, stray, COUNT);
    } else if (is("streams")) {
        for (int i = 0; i < STREAMS; i++) {
            cudaStream_t stream;
            cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -i % 6);
            copy<<<COUNT / 512, 128, 0, stream>>>(in, out + i * COUNT, i == 5 ? stray : ~0U, COUNT);
        }
    } else if (is("graph")) {
        cudaGraph_t graph;
        cudaGraphExec_t instance;
        cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
        copy<<<COUNT / 256, 256, 0, cudaStreamPerThread>>>(in, out, ~0U, COUNT);
        copy<<<COUNT / 256, 256, 0, cudaStreamPerThread>>>(out, in, stray, COUNT);
        cudaStreamEndCapture(cudaStreamPerThread, &graph);
        cudaGraphInstantiate(&instance, graph);
        for (int i = 0; i < 4; i++)
            cudaGraphLaunch(instance, cudaStreamPerThread);
    } else {
        return 2;
    }
    return cudaDeviceSynchronize();
}
