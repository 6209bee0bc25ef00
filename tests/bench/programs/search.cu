// Breadth-first searches from several nodes of a graph whose edges are mostly short. A launch expands
// one frontier, and the host reads the size of the next.
#include <algorithm>

#include "common.cuh"

constexpr int THREADS = 256, SEARCHES = 4, UNREACHED = -1;

__global__ void start(int *levels, int nodes, int *frontier, int source) {
  int node = blockIdx.x * THREADS + threadIdx.x;
  if (node < nodes) levels[node] = node == source ? 0 : UNREACHED;
  if (node == 0) frontier[0] = source;
}

__global__ void expand(const int *first_edges, const int *targets, const int *frontier, int size, int level,
                       int *levels, int *next, int *next_size) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= size) return;
  int node = frontier[i];
  for (int edge = first_edges[node], end = first_edges[node + 1]; edge < end; edge++) {
    int target = targets[edge];
    if (atomicCAS(&levels[target], UNREACHED, level) == UNREACHED) next[atomicAdd(next_size, 1)] = target;
  }
}

struct Graph {
  std::vector<int> first_edges{0}, targets;

  explicit Graph(int nodes) {
    for (int node = 0; node < nodes; node++) {
      for (int degree = 2 + mix(node) % 8; degree--;) {
        unsigned random = mix(~targets.size());
        targets.push_back(random % 1024 ? (node + nodes - 100 + random / 1024 % 201) % nodes : mix(random) % nodes);
      }
      first_edges.push_back(targets.size());
    }
  }

  std::vector<int> levels_from(int source) const {
    std::vector<int> levels(first_edges.size() - 1, UNREACHED), queue{source};
    levels[source] = 0;
    for (size_t i = 0; i < queue.size(); i++)
      for (int edge = first_edges[queue[i]]; edge < first_edges[queue[i] + 1]; edge++)
        if (levels[targets[edge]] == UNREACHED) {
          levels[targets[edge]] = levels[queue[i]] + 1;
          queue.push_back(targets[edge]);
        }
    return levels;
  }
};

int main(int argc, char **argv) {
  int nodes = 500000 * scale_of(argc, argv), launches = 0;
  Graph graph(nodes);
  int *first_edges = upload(graph.first_edges), *targets = upload(graph.targets), *levels = allocate<int>(nodes);
  int *frontier = allocate<int>(nodes), *next = allocate<int>(nodes), *next_size = allocate<int>(1);
  for (int search = 0; search < SEARCHES; search++) {
    int source = mix(search + 1) % nodes;
    start<<<blocks_for(nodes, THREADS), THREADS>>>(levels, nodes, frontier, source);
    for (int level = 1, size = 1; size; level++, launches++) {
      CHECK(cudaMemset(next_size, 0, sizeof *next_size));
      expand<<<blocks_for(size, THREADS), THREADS>>>(first_edges, targets, frontier, size, level, levels, next, next_size);
      size = download(next_size, 1)[0];
      std::swap(frontier, next);
    }
    require(download(levels, nodes) == graph.levels_from(source), "the levels");
  }
  printf("%d searches of %d frontiers\n", SEARCHES, launches);
}
