// rounds MODE COUNT: barriers, a lock and two streams, again and again. It prints "ready" and its
// pid after the first round. The modes: clean, racy, fork, and hang, which catches SIGINT.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

constexpr int BLOCKS = 16, THREADS = 128, COUNT = BLOCKS * THREADS, TABLE = 1 << 20;

// Its irregular reads make the trace grow.
__global__ void gather(const int *table, int *out, unsigned round, bool is_racy) {
    __shared__ int tile[THREADS];
    unsigned place = blockIdx.x * THREADS + threadIdx.x;
    unsigned hash = (place + round * COUNT) * 2654435761u;
    tile[threadIdx.x] = table[(hash ^ hash >> 15) * 2246822519u >> 12];
    if (!is_racy)
        __syncthreads();
    out[place] = tile[THREADS - 1 - threadIdx.x];
}

__global__ void add_up(const int *in, int *lock, int *sum) {
    if (threadIdx.x)
        return;
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    *sum += in[blockIdx.x * THREADS];
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void await_flag(volatile int *flag) {
    while (threadIdx.x == 0 && !*flag)
        continue;
    __syncthreads();
    flag[1 + threadIdx.x] = 1;
}

static int *zeroed(size_t count) {
    int *memory;
    cudaMalloc(&memory, count * sizeof(int));
    cudaMemset(memory, 0, count * sizeof(int));
    return memory;
}

static bool child_exits() {
    if (fork() == 0)
        exit(42);
    int status;
    return wait(&status) > 0 && WEXITSTATUS(status) == 42;
}

int main(int, char **argv) {
    int *table = zeroed(TABLE), *values = zeroed(COUNT), *lock = zeroed(1), *sum = zeroed(1);
    cudaStream_t first, second;
    cudaEvent_t gathered;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&gathered);
    bool hangs = !strcmp(argv[1], "hang");
    if (hangs)
        signal(SIGINT, [](int) {});
    for (int round = 0; round < atoi(argv[2]); round++) {
        gather<<<BLOCKS, THREADS, 0, first>>>(table, values, round, !strcmp(argv[1], "racy"));
        cudaEventRecord(gathered, first);
        cudaStreamWaitEvent(second, gathered);
        add_up<<<BLOCKS, 32, 0, second>>>(values, lock, sum);
        cudaStreamSynchronize(second);
        if (round == 0) {
            printf("ready %d\n", getpid());
            fflush(stdout);
        }
    }
    if (hangs)
        await_flag<<<1, THREADS>>>(table);
    if (cudaDeviceSynchronize() != cudaSuccess || (!strcmp(argv[1], "fork") && !child_exits()))
        return 1;
    puts("done");
}
