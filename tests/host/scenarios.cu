// scenarios NAME [faulty]: a program in which the host uses pinned or managed memory beside the
// GPU. Without "faulty" it is correct, and prints the same in every run. With it, a scenario whose
// lines are marked with its name has a race between those lines.
#include "../gpu/check.cuh"

#include <atomic>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

constexpr int N = 256, BYTES = N * sizeof(int), LARGE = 1 << 18;
static bool faulty;
static cudaStream_t stream, other;
static int *device;
__managed__ int managed_total;

struct Indirect {
    int *data;
};

__global__ void fill(int *data) {
    data[threadIdx.x] = threadIdx.x; // mapped_result managed_result graph_kernel after_reset
}

__global__ void take(const int *data, int *out) {
    out[threadIdx.x] = data[threadIdx.x]; // mapped_input managed_input
}

__global__ void fill_indirect(Indirect *holder) {
    holder->data[threadIdx.x] = 3; // managed_pointer
}

__global__ void add_up() {
    atomicAdd(&managed_total, 1); // managed_variable
}

__global__ void fill_and_signal(int *data, volatile int *flag) {
    data[threadIdx.x] = threadIdx.x; // flag_from_gpu managed_flag
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
        *flag = 1;
}

__global__ void await_and_take(const int *data, volatile int *flag, int *out) {
    while (*flag == 0)
        continue;
    __threadfence_system();
    out[threadIdx.x] = data[threadIdx.x]; // flag_to_gpu
}

static int *pinned(size_t bytes = BYTES) {
    int *data;
    CHECK(cudaMallocHost(&data, bytes));
    return (int *)memset(data, 0, bytes);
}

static int *managed(size_t bytes = BYTES) {
    int *data;
    CHECK(cudaMallocManaged(&data, bytes));
    return (int *)memset(data, 0, bytes);
}

static void upload(const int *data, size_t bytes = BYTES) {
    CHECK(cudaMemcpyAsync(device, data, bytes, cudaMemcpyDefault, stream)); // UPLOAD
}

static void download(int *data, size_t bytes = BYTES) {
    CHECK(cudaMemcpyAsync(data, device, bytes, cudaMemcpyDefault, stream)); // DOWNLOAD
}

// The faulty program waits for the wrong stream, and so long that the work has surely ended.
static void wait() {
    CHECK(cudaStreamSynchronize(faulty ? other : stream));
    usleep(faulty ? 20000 : 0);
}

static void show(int value) {
    printf("%d\n", value);
}

static void refill() {
    int *data = pinned();
    upload(data);
    wait();
    data[N - 1] = 0; // refill UPLOAD
}

static void refill_by_memcpy() {
    int *data = pinned(LARGE);
    upload(data, LARGE);
    wait();
    memcpy(data, calloc(LARGE, 1), LARGE); // refill_by_memcpy UPLOAD
}

static void refill_by_read() {
    int *data = pinned(2 * BYTES), zeros = open("/dev/zero", O_RDONLY);
    upload(data);
    show(read(zeros, data + N - faulty, BYTES)); // refill_by_read UPLOAD
}

static void early_read() {
    int *data = pinned(4);
    download(data, 4);
    wait();
    show(*data); // early_read DOWNLOAD
}

static void other_waits() {
    int *data = pinned(), value;
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    download(data);
    while (cudaStreamQuery(stream))
        continue;
    show(data[0]);
    download(data);
    CHECK(cudaEventRecord(event, stream));
    while (cudaEventQuery(event))
        continue;
    show(data[0]);
    download(data);
    CHECK(cudaMemcpyAsync(&value, device, 4, cudaMemcpyDefault, stream));
    show(data[0]);
    CHECK(cudaMemcpyAsync(data, device, BYTES, cudaMemcpyDefault));
    CHECK(cudaMemcpy(&value, device, 4, cudaMemcpyDefault));
    show(data[0]);
    CHECK(cudaMemcpy(device, data, BYTES, cudaMemcpyDefault));
    data[0] = 1;
    CHECK(cudaMemcpy(data, device, BYTES, cudaMemcpyDefault));
    show(data[0]);
    CHECK(cudaMemcpyAsync(data, pinned(), BYTES, cudaMemcpyDefault, stream));
    show(data[0]);
}

static void double_buffer() {
    int *data = pinned(2 * BYTES);
    for (int round = 0; round < 200; round++) {
        upload(data + round % 2 * N);
        for (int i = 0; i < N + faulty; i++)
            data[(round + 1) % 2 * N + i] = round; // double_buffer UPLOAD
        CHECK(cudaStreamSynchronize(stream));
    }
}

static void rows() {
    int *data = pinned();
    CHECK(cudaMemcpy2DAsync(data, 64, device, 32, 32, 8, cudaMemcpyDefault, stream)); // rows
    show(data[faulty ? 16 : 8]);                                                      // rows
}

static void registered_heap() {
    int *data = (int *)calloc(LARGE, 4);
    CHECK(cudaHostRegister(data, 4 * LARGE, 0));
    download(data);
    wait();
    show(data[0]); // registered_heap DOWNLOAD
    CHECK(cudaHostUnregister(data));
}

static void registered_stack() {
    int data[N] = {}, ends[2];
    CHECK(cudaHostRegister(data, BYTES, 0));
    upload(data);
    show(pipe(ends));
    wait();
    data[3] = 1;
    CHECK(cudaStreamSynchronize(stream)); // registered_stack UPLOAD
    CHECK(cudaHostUnregister(data));
}

static void registered_small() {
    int *data = new int[N]();
    CHECK(cudaHostRegister(data, BYTES, 0));
    download(data);
    wait();
    show(data[0]); // registered_small DOWNLOAD
    CHECK(cudaHostUnregister(data));
}

static void mapped_result() {
    int *data = pinned();
    fill<<<1, N, 0, stream>>>(data);
    wait();
    show(data[9]); // mapped_result
}

static void mapped_input() {
    int *data = pinned();
    take<<<1, N, 0, stream>>>(data, device);
    show(data[9]);
    wait();
    data[9] = 1; // mapped_input
}

static void managed_result() {
    int *data = managed(), *unused = managed();
    fill<<<1, N, 0, stream>>>(data);
    for (int i = 0; i < N; i++)
        unused[i] = i;
    wait();
    show(data[9]); // managed_result
    CHECK(cudaFree(data));
}

static void managed_input() {
    int *data = managed(LARGE);
    take<<<1, N, 0, stream>>>(data, device);
    wait();
    data[9] = 1; // managed_input
}

static void managed_pointer() {
    Indirect *holder = (Indirect *)managed();
    holder->data = managed(LARGE);
    fill_indirect<<<1, N, 0, stream>>>(holder);
    wait();
    show(holder->data[9]); // managed_pointer
}

static void managed_variable() {
    add_up<<<1, N, 0, stream>>>();
    wait();
    show(managed_total); // managed_variable
}

static void managed_copies() {
    int *data = managed(), values[N];
    fill<<<1, N>>>(data);
    CHECK(cudaMemcpy(values, data, BYTES, cudaMemcpyDefault));
    show(data[9]);
    CHECK(cudaMemcpy(data, device, BYTES, cudaMemcpyDefault));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(data, values, BYTES, cudaMemcpyDefault));
    show(data[9]);
    CHECK(cudaMemcpy(device, data, BYTES, cudaMemcpyDefault));
    data[9] = 1;
    CHECK(cudaMemset(data, 0, BYTES));
    show(data[9]);
}

template <typename Work> static void run_as_graph(Work work) {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    CHECK(cudaGraphLaunch(instance, stream)); // GRAPH
}

static void graph_copy() {
    int *data = pinned();
    run_as_graph([&] { download(data); });
    wait();
    show(data[9]); // graph_copy GRAPH
}

static void graph_kernel() {
    int *data = pinned();
    run_as_graph([&] { fill<<<1, N, 0, stream>>>(data); });
    wait();
    show(data[9]); // graph_kernel
}

static void flag_from_gpu() {
    int *data = pinned();
    volatile int *flag = pinned(4);
    fill_and_signal<<<1, N, 0, stream>>>(data, flag);
    while (!faulty && *flag == 0)
        continue;
    show(data[9]); // flag_from_gpu
}

static void managed_flag() {
    int *data = managed();
    volatile int *flag = managed(4);
    fill_and_signal<<<1, N, 0, stream>>>(data, flag);
    while (!faulty && *flag == 0)
        usleep(100);
    show(data[9]); // managed_flag
}

static void flag_to_gpu() {
    int *data = pinned();
    volatile int *flag = pinned(4);
    await_and_take<<<1, N, 0, stream>>>(data, flag, device);
    *flag = faulty;
    data[9] = 1; // flag_to_gpu
    if (!faulty)
        *flag = 1;
}

static void copied_flag() {
    int *data = pinned(LARGE), *flag = pinned(4);
    CHECK(cudaMemsetAsync(device, 1, LARGE, stream));
    download(data, LARGE);
    download(flag, 4);
    usleep(20000);
    while (*(volatile int *)flag == 0)
        continue;
    show(data[9]);
}

static std::atomic<int> handed_over;

static void host_function() {
    int *data = pinned();
    CHECK(cudaLaunchHostFunc(
        stream, [](void *own) { *(int *)own = 5; }, data));
    upload(data);
    download(data);
    CHECK(cudaLaunchHostFunc(
        stream, [](void *own) { handed_over = *(int *)own; }, data));
    while (!handed_over)
        continue;
    show(data[0]);
}

static void graph_host_function() {
    int *data = pinned();
    run_as_graph([&] {
        CHECK(cudaLaunchHostFunc(
            stream, [](void *own) { *(int *)own = 5; }, data));
        upload(data);
        download(data);
        CHECK(cudaLaunchHostFunc(
            stream, [](void *own) { handed_over = *(int *)own; }, data));
    });
    while (!handed_over)
        continue;
    show(data[0]);
}

static void other_thread() {
    int *data = pinned(2 * BYTES);
    upload(data);
    std::thread([&] {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        data[N - faulty] = 1; // other_thread UPLOAD
    }).join();
}

static void own_handler() {
    static char *page = (char *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int *data = pinned(2 * BYTES);
    upload(data);
    signal(SIGSEGV, [](int) { handed_over += 1 + mprotect(page, 4096, PROT_READ | PROT_WRITE); });
    data[N - faulty] = 1; // own_handler UPLOAD
    *(volatile char *)page = 1;
    show(handed_over);
}

static void forks() {
    int *data = pinned(2 * BYTES), status;
    download(data);
    if (!fork())
        _exit(pipe(data + N));
    ::wait(&status);
    show(status + system("true"));
}

// The memory of the old context goes without a call that frees it.
static void after_reset() {
    int *data = pinned(LARGE), *registered = (int *)calloc(LARGE, 1), *mapped;
    CHECK(cudaHostGetDevicePointer(&mapped, data, 0));
    CHECK(cudaHostRegister(registered, LARGE, 0));
    fill<<<1, N>>>(managed(LARGE));
    CHECK(cudaDeviceReset());
    data = pinned();
    fill<<<1, N>>>(data);
    if (!faulty)
        CHECK(cudaDeviceSynchronize());
    show(data[9] + pipe(registered + LARGE / 8)); // after_reset
}

// clang-format off
#define SCENARIOS(X)                                                                               \
    X(refill) X(refill_by_memcpy) X(refill_by_read) X(early_read) X(other_waits) X(double_buffer)  \
    X(rows) X(registered_heap) X(registered_stack) X(mapped_result) X(mapped_input)                \
    X(managed_result) X(managed_input) X(managed_pointer) X(managed_variable) X(managed_copies)    \
    X(graph_copy) X(graph_kernel) X(flag_from_gpu) X(managed_flag) X(flag_to_gpu) X(copied_flag)   \
    X(host_function) X(graph_host_function) X(other_thread) X(own_handler) X(forks)                \
    X(registered_small) X(after_reset)
// clang-format on

int main(int count, char **words) {
#define LIST(name) puts(#name);
    if (count < 2) {
        SCENARIOS(LIST)
        return 0;
    }
    faulty = count > 2;
    CHECK(cudaMalloc(&device, LARGE));
    CHECK(cudaMemset(device, 0, LARGE));
    take<<<1, N>>>(device, device);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
#define RUN(name)                                                                                  \
    if (strcmp(words[1], #name) == 0)                                                              \
        name();
    SCENARIOS(RUN)
    CHECK(cudaDeviceSynchronize());
}
