// Memory is written by copies and fills in three dimensions and from an array, and holds structs
// with padding.

struct Record {
    char tag;
    double value;
};

__global__ void sum_slices(cudaPitchedPtr volume, int *out) {
    char *row = (char *)volume.ptr + (blockIdx.x * volume.ysize + threadIdx.y) * volume.pitch;
    atomicAdd(out, ((int *)row)[threadIdx.x]);
}

__global__ void make(Record *records) {
    records[threadIdx.x].tag = 1;
    records[threadIdx.x].value = threadIdx.x;
}

__global__ void move(const long long *from, long long *to) {
    to[threadIdx.x] = from[threadIdx.x];
}

int main() {
    static int values[3][4][8];
    int *out;
    cudaMalloc(&out, 1024);
    cudaMemset(out, 0, 4);
    cudaExtent extent = make_cudaExtent(32, 4, 3);
    cudaPitchedPtr copied, filled;
    cudaMalloc3D(&copied, extent);
    cudaMalloc3D(&filled, extent);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(values, 32, 32, 4);
    copy.dstPtr = copied;
    copy.extent = extent;
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    cudaMemset3D(filled, 0, extent);
    sum_slices<<<3, dim3(8, 4)>>>(copied, out);
    sum_slices<<<3, dim3(8, 4)>>>(filled, out);

    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMallocArray(&array, &format, 8, 4);
    cudaMemcpy2DToArray(array, 0, 0, values, 32, 32, 4, cudaMemcpyHostToDevice);
    long long *wide;
    cudaMalloc(&wide, 1024);
    cudaMemcpy2DFromArray(wide, 32, array, 0, 0, 32, 4, cudaMemcpyDeviceToDevice);
    move<<<1, 16>>>(wide, (long long *)out);
    make<<<1, 16>>>((Record *)(wide + 32));
    move<<<1, 32>>>(wide + 32, (long long *)out);
    return cudaDeviceSynchronize();
}
