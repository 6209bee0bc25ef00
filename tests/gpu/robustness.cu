// robustness MODE [MODULE]: a program without hazards that is hard on the recorder. It prints
// what its kernels compute. MODULE is a file with this source's kernel.
#include "check.cuh"

#include <cstring>
#include <cuda.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

constexpr int blocks = 256, threads = 256, count = blocks * threads;
static char **arguments;

// Scattered reads do not fold, so a launch overfills the smallest pool.
extern "C" __global__ void mix(unsigned *data) {
    __shared__ unsigned tile[threads];
    unsigned self = blockIdx.x * threads + threadIdx.x, value = self;
    tile[threadIdx.x] = self;
    __syncthreads();
    for (int i = 0; i < 8; i++)
        value = value * 1664525 + tile[(value >> 8) % threads];
    data[self] = value;
}

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static unsigned *allocate() {
    unsigned *data;
    CHECK(cudaMalloc(&data, count * sizeof *data));
    return data;
}

static void print_digest(const unsigned *data, cudaStream_t stream) {
    std::vector<unsigned> result(count);
    CHECK(
        cudaMemcpyAsync(result.data(), data, count * sizeof *data, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    unsigned long long digest = 0;
    for (unsigned value : result)
        digest = digest * 1000003 + value;
    printf("%016llx\n", digest);
    fflush(stdout);
}

static void compute_in(unsigned *data, cudaStream_t stream = nullptr) {
    mix<<<blocks, threads, 0, stream>>>(data);
    CHECK(cudaGetLastError());
    print_digest(data, stream);
}

static void compute() {
    compute_in(allocate());
}

template <typename Work> static void in_threads(int number, Work work) {
    std::vector<std::thread> workers;
    for (int i = 0; i < number; i++)
        workers.emplace_back(work);
    for (std::thread &worker : workers)
        worker.join();
}

// They also race to start CUDA and to load the module.
static void many_threads() {
    in_threads(32, [] {
        cudaStream_t stream;
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        unsigned *data = allocate();
        for (int i = 0; i < 4; i++)
            compute_in(data, stream);
        CHECK(cudaStreamDestroy(stream));
    });
}

static void start_anew() {
    execl(arguments[0], arguments[0], "plain", nullptr);
    _exit(1);
}

template <typename Work> static void in_child(Work work) {
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        work();
    require(waitpid(child, &status, 0) == child && status == 0, "a child");
}

// Children come and go while a kernel runs. The last one becomes a CUDA program of its own.
static void forks() {
    unsigned *data = allocate();
    mix<<<blocks, threads>>>(data);
    in_threads(4, [] { in_child([] { exit(0); }); });
    in_child(start_anew);
    print_digest(data, nullptr);
}

// The recorder may lose the last half second.
static void compute_and_wait() {
    compute();
    sleep(2);
}

static long resident_megabytes() {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fscanf(file, "%*d %ld", &pages) == 1, "reading /proc/self/statm");
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE) >> 20;
}

// Each context has a pool, which must go with it.
static void resets() {
    long first = 0;
    for (int i = 0; i < 8; i++) {
        compute();
        mix<<<blocks, threads>>>(allocate()); // Nothing waits for this one.
        CHECK(cudaDeviceReset());
        first = first ? first : resident_megabytes();
    }
    require(resident_megabytes() - first < 512, "releasing memory at a reset");
}

static void unloads() {
    unsigned *data = allocate();
    void *parameters[] = {&data};
    for (int i = 0; i < 20; i++) {
        CUmodule module;
        CUfunction kernel;
        require(!cuModuleLoad(&module, arguments[2]) &&
                    !cuModuleGetFunction(&kernel, module, "mix") &&
                    !cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, 0, parameters, 0),
                "launching from a module");
        print_digest(data, nullptr);
        require(!cuModuleUnload(module), "unloading");
    }
}

// The module loads, and the kernel first runs, with 64 MiB left.
static void fills_memory() {
    unsigned *data = allocate();
    size_t left, total;
    void *rest;
    CHECK(cudaMemGetInfo(&left, &total));
    CHECK(cudaMalloc(&rest, left - (64 << 20)));
    compute_in(data);
}

int main(int argc, char **argv) {
    arguments = argv;
    std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "plain") {
        compute();
    } else if (mode == "threads") {
        many_threads();
    } else if (mode == "forks") {
        forks();
    } else if (mode == "exec") {
        compute_and_wait();
        start_anew();
    } else if (mode == "_exit") {
        compute_and_wait();
        _exit(0);
    } else if (mode == "resets") {
        resets();
    } else if (mode == "unloads" && argc > 2) {
        unloads();
    } else if (mode == "fills_memory") {
        fills_memory();
    } else {
        return 2;
    }
}
