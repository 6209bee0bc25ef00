// Launches at the edge of what a GPU takes, and the ways in which PTX reaches the driver.
//   engines NAME    prints a checksum of what it computes
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <nvrtc.h>
#include <vector>

enum {
    WORDS = 1 << 19
};

template <int Count> __device__ __forceinline__ void churn(unsigned *data) {
    unsigned own[Count], at = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll
    for (int i = 0; i < Count; i++)
        own[i] = data[at] * (2 * i + 1) + i;
#pragma unroll 1
    for (unsigned round = 0; round < 4 + data[at] % 2; round++) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            own[i] = own[i] * own[(i + 7) % Count] + 1;
        data[at] += own[0];
    }
#pragma unroll
    for (int i = 0; i < Count; i++)
        data[at] ^= own[i];
}

__global__ void many_registers(unsigned *data) {
    churn<54>(data);
}

__global__ void most_registers(unsigned *data) {
    churn<240>(data);
}

__global__ void __launch_bounds__(512, 2) bounded(unsigned *data) {
    churn<100>(data);
}

__global__ void __launch_bounds__(384, 1) shifts_registers(unsigned *data) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        data[threadIdx.x]++;
        return;
    }
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
#endif
    churn<200>(data);
}

__global__ void large_frame(unsigned *data) {
    unsigned own[1000], at = threadIdx.x;
    for (unsigned i = 0; i < 1000; i++)
        own[i] = data[at + i * blockDim.x] + i;
    for (unsigned i = 0; i < 100; i++)
        data[at + own[own[i] % 1000] % 1000 * blockDim.x] += i;
}

__global__ void fills_the_gpu(unsigned *data) {
    auto grid = cooperative_groups::this_grid();
    data[grid.thread_rank()] = blockIdx.x;
    grid.sync();
    unsigned other = data[grid.num_threads() - 1 - grid.thread_rank()];
    grid.sync();
    data[grid.thread_rank()] += other;
}

// The count is what the program's author saw, and does not ask the driver.
static void fill_the_gpu(unsigned *data) {
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    void *arguments[] = {&data};
    cudaLaunchCooperativeKernel((void *)fills_the_gpu,
                                gpu.multiProcessorCount * (gpu.maxThreadsPerMultiProcessor / 256),
                                256, arguments);
}

// Its addresses depend on memory that it writes, so no launch is a repeat. Two blocks race once.
__global__ void chases(unsigned *data) {
    unsigned *own = &data[(blockIdx.x * blockDim.x + threadIdx.x) % (WORDS / 2)], at = 0;
    for (int round = 0; round < 1000; round++)
        at = own[at % 2];
    if (blockIdx.x < 2 && threadIdx.x == 0)
        data[WORDS - 1] = at + blockIdx.x;
}

static void compile_and_run(unsigned *data, bool as_cubin, bool as_file) {
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d%d", gpu.major, gpu.minor);
    const char *options[] = {target, "-lineinfo"};
    nvrtcProgram program;
    nvrtcCreateProgram(&program,
                       "extern \"C\" __global__ void jitted(unsigned *data) {\n"
                       "    data[threadIdx.x] = 1;\n"
                       "    data[64 + threadIdx.x] = data[63 - threadIdx.x] & 0xfffffffe;\n"
                       "}\n",
                       "jitted.cu", 0, nullptr, nullptr);
    nvrtcCompileProgram(program, 2, options);
    size_t size = 0;
    as_cubin ? nvrtcGetCUBINSize(program, &size) : nvrtcGetPTXSize(program, &size);
    std::vector<char> image(size);
    as_cubin ? nvrtcGetCUBIN(program, image.data()) : nvrtcGetPTX(program, image.data());
    CUmodule module;
    CUfunction function;
    void *arguments[] = {&data};
    if (FILE *file = as_file ? fopen("jitted.ptx", "w") : nullptr) {
        fputs(image.data(), file);
        fclose(file);
    }
    as_file ? cuModuleLoad(&module, "jitted.ptx") : cuModuleLoadData(&module, image.data());
    cuModuleGetFunction(&function, module, "jitted");
    cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr);
}

int main(int, char **argv) {
    unsigned *data = nullptr;
    cudaMalloc(&data, WORDS * sizeof *data);
    cudaMemset(data, 3, WORDS * sizeof *data);
    if (strcmp(argv[1], "limits") == 0) {
        many_registers<<<2, 1024>>>(data);
        most_registers<<<2, 256>>>(data);
        bounded<<<2, 512>>>(data);
        shifts_registers<<<1, 384>>>(data);
        large_frame<<<1, 64>>>(data);
        fill_the_gpu(data);
    } else if (strcmp(argv[1], "slow") == 0) {
        for (int launch = 0; launch < atoi(argv[2]); launch++)
            chases<<<8, 64>>>(data);
    } else {
        compile_and_run(data, strcmp(argv[1], "nvrtc_cubin") == 0, strcmp(argv[1], "file") == 0);
    }
    std::vector<unsigned> words(WORDS);
    cudaMemcpy(words.data(), data, WORDS * sizeof *data, cudaMemcpyDeviceToHost);
    unsigned sum = 0;
    for (unsigned word : words)
        sum = sum * 31 + word;
    printf("%08x\n", sum);
    return cudaGetLastError();
}
