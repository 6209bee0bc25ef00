// Serves requests with a small network that is captured as a graph, with its copies and two branches
// in each layer. Each replay gets a new batch. The arithmetic is that of integers, so it is exact.
#include "common.cuh"

constexpr int WIDTH = 128, SIDE = 16, LAYERS = 4, REQUESTS = 1000, MATRIX = WIDTH * WIDTH;

__global__ void dense(const unsigned *in, const unsigned *weights, unsigned *out) {
  __shared__ unsigned rows[SIDE][SIDE], columns[SIDE][SIDE];
  int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * SIDE + x, row = blockIdx.y * SIDE + y;
  unsigned sum = 0;
  for (int first = 0; first < WIDTH; first += SIDE) {
    rows[y][x] = in[row * WIDTH + first + x];
    columns[y][x] = weights[(first + y) * WIDTH + column];
    __syncthreads();
    for (int k = 0; k < SIDE; k++) sum += rows[y][k] * columns[k][x];
    __syncthreads();
  }
  out[row * WIDTH + column] = sum;
}

__host__ __device__ unsigned gated(unsigned value, unsigned gate) { return gate >> 31 ? value : value >> 4; }

__global__ void add_gated(const unsigned *values, const unsigned *gates, unsigned *state) {
  int i = blockIdx.x * WIDTH + threadIdx.x;
  state[i] += gated(values[i], gates[i]);
}

static std::vector<unsigned> on_host(const unsigned *row, const unsigned *weights) {
  std::vector<unsigned> state(row, row + WIDTH);
  for (int layer = 0; layer < LAYERS; layer++, weights += 2 * MATRIX) {
    unsigned values[WIDTH] = {}, gates[WIDTH] = {};
    for (int k = 0; k < WIDTH; k++)
      for (int i = 0; i < WIDTH; i++) {
        values[i] += state[k] * weights[k * WIDTH + i];
        gates[i] += state[k] * weights[MATRIX + k * WIDTH + i];
      }
    for (int i = 0; i < WIDTH; i++) state[i] += gated(values[i], gates[i]);
  }
  return state;
}

static cudaGraphExec_t capture(cudaStream_t stream, int batch, const unsigned *weights, const unsigned *in, unsigned *out) {
  int count = batch * WIDTH;
  unsigned *state = allocate<unsigned>(count), *values = allocate<unsigned>(count), *gates = allocate<unsigned>(count);
  dim3 grid(WIDTH / SIDE, batch / SIDE), block(SIDE, SIDE);
  cudaStream_t branch;
  cudaEvent_t forked, joined;
  CHECK(cudaStreamCreate(&branch));
  CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(state, in, count * sizeof *in, cudaMemcpyHostToDevice, stream));
  for (int layer = 0; layer < LAYERS; layer++, weights += 2 * MATRIX) {
    CHECK(cudaEventRecord(forked, stream));
    CHECK(cudaStreamWaitEvent(branch, forked));
    dense<<<grid, block, 0, stream>>>(state, weights, values);
    dense<<<grid, block, 0, branch>>>(state, weights + MATRIX, gates);
    CHECK(cudaEventRecord(joined, branch));
    CHECK(cudaStreamWaitEvent(stream, joined));
    add_gated<<<batch, WIDTH, 0, stream>>>(values, gates, state);
  }
  CHECK(cudaMemcpyAsync(out, state, count * sizeof *out, cudaMemcpyDeviceToHost, stream));
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&instance, graph));
  return instance;
}

int main(int argc, char **argv) {
  int batch = 256 * scale_of(argc, argv), count = batch * WIDTH;
  std::vector<unsigned> weights(2 * LAYERS * MATRIX);
  for (size_t i = 0; i < weights.size(); i++) weights[i] = mix(~i);
  unsigned *in, *out;
  cudaStream_t stream;
  CHECK(cudaMallocHost(&in, count * sizeof *in));
  CHECK(cudaMallocHost(&out, count * sizeof *out));
  CHECK(cudaStreamCreate(&stream));
  cudaGraphExec_t network = capture(stream, batch, upload(weights), in, out);
  CHECK(cudaDeviceSynchronize());
  for (unsigned request = 0; request < REQUESTS; request++) {
    for (int i = 0; i < count; i++) in[i] = mix(request * count + i);
    CHECK(cudaGraphLaunch(network, stream));
    CHECK(cudaStreamSynchronize(stream));
    int row = request % batch * WIDTH;
    require(on_host(in + row, weights.data()) == std::vector<unsigned>(out + row, out + row + WIDTH), "an answer");
  }
  printf("%d requests\n", REQUESTS);
}
