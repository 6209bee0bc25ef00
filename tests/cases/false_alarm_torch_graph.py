# expect: clean none
# A captured graph is replayed at once, as PyTorch's manual shows it. Its product with a bias has
# blocks that all write one word of cuBLAS's workspace.
import torch

layer = torch.nn.Linear(512, 8192, device="cuda", dtype=torch.bfloat16).requires_grad_(False)
x = torch.randn(2048, 512, device="cuda", dtype=torch.bfloat16)
layer(x)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = torch.nn.functional.dropout(layer(x))
for _ in range(3):
    graph.replay()
print(y.sum().item())
