// Kernels that racetape cannot check, or not in full. One for each run.
#include <string>

__global__ void child(int *cells) {
    cells[threadIdx.x] = 1;
}

extern "C" __global__ void launches_child(int *cells) {
    child<<<1, 32>>>(cells);
}

extern "C" __global__ void reads_texture(int *cells, cudaTextureObject_t texture) {
    cells[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

extern "C" __global__ void discards_line(int *cells) {
#if __CUDA_ARCH__ >= 800
    asm volatile("discard.global.L2 [%0], 128;" ::"l"(cells));
#endif
}

static int *zeroed_cells() {
    int *cells;
    cudaMalloc(&cells, 128);
    cudaMemset(cells, 0, 128);
    return cells;
}

static cudaTextureObject_t zeroed_texture() {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {zeroed_cells(), cudaCreateChannelDesc<int>(), 128};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

int main(int argc, char **argv) {
    std::string name = argc == 2 ? argv[1] : "";
    if (name == "launches_child")
        launches_child<<<1, 1>>>(zeroed_cells());
    else if (name == "reads_texture")
        reads_texture<<<1, 32>>>(zeroed_cells(), zeroed_texture());
    else if (name == "discards_line")
        discards_line<<<1, 1>>>(zeroed_cells());
    else
        return 2;
    return cudaDeviceSynchronize();
}
