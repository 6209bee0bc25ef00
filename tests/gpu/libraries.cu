// Correct uses of NVIDIA's libraries, with sizes that leave partial tiles. One for each run.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cufft.h>
#include <mma.h>
#include <string>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

namespace cg = cooperative_groups;
constexpr int count = 20011;

struct Scramble {
    __device__ int operator()(int value) const {
        return (int)(value * 2654435761U >> 22);
    }
};

struct IsOdd {
    __device__ bool operator()(int value) const {
        return value % 2;
    }
};

struct Descending {
    __device__ bool operator()(int a, int b) const {
        return a > b;
    }
};

template <class T> static T *allocate(size_t items, bool zeroed) {
    T *memory;
    cudaMalloc(&memory, items * sizeof(T));
    if (zeroed)
        cudaMemset(memory, 0, items * sizeof(T));
    return memory;
}

template <class Algorithm> static void with_storage(Algorithm run) {
    size_t bytes = 0;
    run(nullptr, bytes);
    run(allocate<char>(bytes, false), bytes);
}
#define CUB(algorithm, ...)                                                                        \
    with_storage([&](void *storage, size_t &bytes) { cub::algorithm(storage, bytes, __VA_ARGS__); })

static void use_cub(int *in) {
    auto fresh = [] { return allocate<int>(count, false); };
    CUB(DeviceReduce::Sum, in, fresh(), count);
    CUB(DeviceScan::ExclusiveSum, in, fresh(), count);
    CUB(DeviceRadixSort::SortKeys, in, fresh(), count);
    CUB(DeviceRadixSort::SortKeys, in, fresh(), 777);
    CUB(DeviceSelect::If, in, fresh(), fresh(), count, IsOdd());
    CUB(DeviceHistogram::HistogramEven, in, fresh(), 65, 0, 1024, count);
    CUB(DeviceSelect::Unique, in, fresh(), fresh(), count);
    CUB(DevicePartition::If, in, fresh(), fresh(), count, IsOdd());
    CUB(DeviceRunLengthEncode::Encode, in, fresh(), fresh(), fresh(), count);
    CUB(DeviceRadixSort::SortPairs, in, fresh(), in, fresh(), count);
    CUB(DeviceReduce::ArgMax, in, fresh(), allocate<long>(1, false), count);
}

static void use_thrust(thrust::device_vector<int> &values) {
    thrust::sort(values.begin(), values.end(), Descending());
    values[0] = thrust::reduce(values.begin(), values.end());
}

static void use_thrust_algorithms(thrust::device_vector<int> &values) {
    thrust::device_vector<int> keys(count), sums(count);
    thrust::sort(values.begin(), values.end());
    thrust::reduce_by_key(values.begin(), values.end(), values.begin(), keys.begin(), sums.begin());
    thrust::inclusive_scan(values.begin(), values.end(), sums.begin());
    thrust::copy_if(values.begin(), values.end(), keys.begin(), IsOdd());
    thrust::transform(values.begin(), values.end(), sums.begin(), keys.begin(),
                      cuda::std::plus<int>());
    thrust::unique_copy(values.begin(), values.end(), keys.begin());
}

__global__ void group_sums(const int *in, int *out) {
    __shared__ int sums[8];
    auto block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    int value = in[cg::this_grid().thread_rank()];
    if (value % 3)
        value = cg::inclusive_scan(cg::coalesced_threads(), value);
    value = cg::reduce(cg::tiled_partition<8>(warp), value, cg::plus<int>());
    cg::invoke_one(warp, [&] { sums[warp.meta_group_rank()] = value; });
    block.sync();
    out[cg::this_grid().thread_rank()] = sums[block.thread_rank() % 8];
}

__global__ void tile_product(float *out) {
    using namespace nvcuda::wmma;
    __shared__ alignas(32) half tile[16 * 24];
    __shared__ alignas(32) float product[2][256];
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        tile[i / 16 * 24 + i % 16] = i;
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, tile, 24);
    load_matrix_sync(b, tile, 24);
    mma_sync(c, a, b, c);
    store_matrix_sync(product[threadIdx.x / 32], c, 16, mem_row_major);
    __syncwarp();
    out[threadIdx.x] = product[threadIdx.x / 32][threadIdx.x % 32 * 8];
}

static void use_cublas() {
    cublasHandle_t handle;
    cublasCreate(&handle);
    const float one = 1, zero = 0;
    float *in = allocate<float>(300 * 300, true);
    for (int n : {5, 67, 300}) {
        float *out = allocate<float>(n * n, false), result;
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, in, n, in, n, &zero, out, n);
        cublasSgemv(handle, CUBLAS_OP_N, n, n, &one, in, n, in, 1, &one, out, 1);
        cublasSdot(handle, n * n, out, 1, in, 1, &result);
    }
}

static void use_cufft() {
    auto *data = allocate<cufftComplex>(1 << 15, true);
    cufftHandle plan;
    for (int n : {64, 1000, 1 << 14}) {
        cufftPlan1d(&plan, n, CUFFT_C2C, 2);
        cufftExecC2C(plan, data, data, CUFFT_FORWARD);
    }
    cufftPlan2d(&plan, 96, 100, CUFFT_R2C);
    cufftExecR2C(plan, (float *)data, allocate<cufftComplex>(96 * 51, false));
}

int main(int argc, char **argv) {
    std::string name = argc == 2 ? argv[1] : "";
    thrust::device_vector<int> values(count);
    thrust::sequence(values.begin(), values.end());
    thrust::transform(values.begin(), values.end(), values.begin(), Scramble());
    if (name == "cub")
        use_cub(values.data().get());
    else if (name == "thrust")
        use_thrust(values);
    else if (name == "algorithms")
        use_thrust_algorithms(values);
    else if (name == "groups")
        group_sums<<<4, 256>>>(values.data().get(), allocate<int>(1024, false));
    else if (name == "wmma")
        tile_product<<<1, 64>>>(allocate<float>(64, false));
    else if (name == "cublas")
        use_cublas();
    else if (name == "cufft")
        use_cufft();
    else
        return 2;
    return cudaDeviceSynchronize();
}
