// repeats WAY FAULT: runs the same kernels for many steps, and makes FAULT in step 500.
// The faults are named in the comments on their lines, and "none" makes none. The ways:
//   stream   plain launches, always with the same buffers
//   moved    plain launches, and each step has buffers of its own
//   nodes    one graph, whose nodes get new parameters when those change
//   updated  one graph, updated from a new one for each step, with buffers of its own
#include "check.cuh"

#include <cstring>
#include <vector>

constexpr int COUNT = 1024, THREADS = 256, STEPS = 520, FAULTY_STEP = 500, RENEWAL_STEP = 250;

// They all have the same parameters, so that a step is a table of launches.
#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int number)

__device__ int own() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

KERNEL(produce) {
    out[own()] = own() + number; // FAULT wait
}

KERNEL(consume) {
    out[own()] = in[own()] + 1; // FAULT wait unwritten
}

KERNEL(mirror) {
    out[own()] = in[COUNT - 1 - own()]; // FAULT alias
}

KERNEL(twice) {
    out[own()] = 2 * in[own()]; // FAULT overlap
}

KERNEL(save) {
    out[own()] = in[own()]; // FAULT small
}

KERNEL(by_copied_index) {
    out[in[own()]] = own(); // FAULT copied_index
}

// A permutation if `number` is COUNT.
KERNEL(compute_index) {
    out[own()] = 7 * own() % number;
}

KERNEL(by_computed_index) {
    out[in[own()]] = own(); // FAULT computed_index
}

// All lanes store the same, as long as the input is level and `number` is 0.
KERNEL(agree) {
    *out = in[own()] + number * own(); // FAULT loaded_value passed_value
}

struct launch {
    void (*kernel)(const int *, int *, int);
    const int *in;
    int *out;
    int number;
    void *arguments[3];

    cudaKernelNodeParams parameters() {
        arguments[0] = &in, arguments[1] = &out, arguments[2] = &number;
        bool is_one_warp = kernel == agree;
        return {(void *)kernel, dim3(is_one_warp ? 1 : COUNT / THREADS),
                dim3(is_one_warp ? 32 : THREADS), 0, arguments};
    }

    void start(cudaStream_t stream) {
        cudaKernelNodeParams all = parameters();
        CHECK(cudaLaunchKernel(all.func, all.gridDim, all.blockDim, all.kernelParams, 0, stream));
    }

    bool has_arguments_of(const launch &other) const {
        return in == other.in && out == other.out && number == other.number;
    }
};

static int *unwritten(int count) {
    int *memory;
    CHECK(cudaMalloc(&memory, count * sizeof *memory));
    return memory;
}

static int *zeros(int count) {
    int *memory = unwritten(count);
    CHECK(cudaMemset(memory, 0, count * sizeof *memory));
    return memory;
}

struct buffers {
    int *produced = zeros(COUNT), *consumed = zeros(COUNT), *pair = zeros(2 * COUNT);
    int *saved = zeros(COUNT), *by_copied = zeros(COUNT), *by_computed = zeros(COUNT);
    int *agreed = zeros(1);
};

// Runs launches one after the other, as one instance of a graph.
struct replayer {
    cudaGraphExec_t instance = nullptr;
    std::vector<cudaGraphNode_t> nodes;
    std::vector<launch> present;

    cudaGraph_t graph_of(std::vector<launch> &launches) {
        cudaGraph_t graph;
        CHECK(cudaGraphCreate(&graph, 0));
        nodes.resize(launches.size());
        for (size_t i = 0; i < launches.size(); i++) {
            cudaKernelNodeParams parameters = launches[i].parameters();
            CHECK(cudaGraphAddKernelNode(&nodes[i], graph, i ? &nodes[i - 1] : nullptr, i > 0,
                                         &parameters));
        }
        return graph;
    }

    void run(std::vector<launch> &launches, bool updates_whole, cudaStream_t stream) {
        if (!instance) {
            CHECK(cudaGraphInstantiate(&instance, graph_of(launches)));
        } else if (updates_whole) {
            cudaGraphExecUpdateResultInfo result;
            CHECK(cudaGraphExecUpdate(instance, graph_of(launches), &result));
        } else {
            for (size_t i = 0; i < launches.size(); i++) {
                cudaKernelNodeParams parameters = launches[i].parameters();
                if (!launches[i].has_arguments_of(present[i]))
                    CHECK(cudaGraphExecKernelNodeSetParams(instance, nodes[i], &parameters));
            }
        }
        present = launches;
        CHECK(cudaGraphLaunch(instance, stream));
    }
};

// Element i is 7 * i % modulus, as compute_index makes it.
static void copy_index(int *index, int modulus, cudaStream_t stream) {
    std::vector<int> values(COUNT);
    for (int i = 0; i < COUNT; i++)
        values[i] = 7 * i % modulus;
    CHECK(
        cudaMemcpyAsync(index, values.data(), sizeof(int[COUNT]), cudaMemcpyHostToDevice, stream));
    CHECK(cudaStreamSynchronize(stream));
}

static int element(const int *memory, int i) {
    int value;
    CHECK(cudaMemcpy(&value, memory + i, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static bool has_results(const buffers &last) {
    return element(last.saved, 3) == 2 * (COUNT - 1 - 3 + STEPS) &&
           element(last.by_copied, 7 * 900 % COUNT) == 900 &&
           element(last.by_computed, 7 * 901 % COUNT) == 901;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    auto way_is = [&](const char *way) { return strcmp(argv[1], way) == 0; };
    std::vector<buffers> sets(way_is("moved") || way_is("updated") ? STEPS : 1);
    int *copied_index = zeros(COUNT), *computed_index = zeros(COUNT), *level = zeros(COUNT);
    int *fresh = unwritten(COUNT), *small = zeros(COUNT - 1);
    cudaStream_t stream, side;
    cudaEvent_t produced, finished;
    replayer graph;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&produced, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&finished, cudaEventDisableTiming));
    CHECK(cudaDeviceSynchronize());

    for (int step = 0; step < STEPS; step++) {
        auto makes = [&](const char *fault) {
            return step == FAULTY_STEP && !strcmp(argv[2], fault);
        };
        const buffers &set = sets[step % sets.size()];
        // Each fault's write is the only one in its step, so no other can be what is noticed.
        bool renews = step == 0 || step == RENEWAL_STEP;
        if (renews || makes("copied_index"))
            copy_index(copied_index, renews ? COUNT : COUNT - 1, stream);
        if (renews || makes("computed_index"))
            launch{compute_index, nullptr, computed_index, renews ? COUNT : COUNT - 1}.start(
                stream);
        if (makes("loaded_value"))
            copy_index(level, COUNT, stream);

        launch{produce, nullptr, set.produced, step}.start(side);
        CHECK(cudaEventRecord(produced, side));
        if (!makes("wait"))
            CHECK(cudaStreamWaitEvent(stream, produced));
        std::vector<launch> launches = {
            {consume, makes("unwritten") ? fresh : set.produced, set.consumed},
            {mirror, makes("alias") ? set.pair : set.consumed, set.pair},
            {twice, set.pair, set.pair + (makes("overlap") ? COUNT / 2 : COUNT)},
            {save, set.pair + COUNT, makes("small") ? small : set.saved},
            {by_copied_index, copied_index, set.by_copied},
            {by_computed_index, computed_index, set.by_computed},
            {agree, level, set.agreed, makes("passed_value")},
        };
        if (way_is("nodes") || way_is("updated"))
            graph.run(launches, way_is("updated"), stream);
        else
            for (launch &each : launches)
                each.start(stream);
        CHECK(cudaEventRecord(finished, stream));
        CHECK(cudaStreamWaitEvent(side, finished));
    }
    CHECK(cudaDeviceSynchronize());
    return strcmp(argv[2], "none") == 0 && !has_results(sets.back());
}
