"""Trains the transformer of train_step.py, enlarged, and launches one racy kernel in the middle.

python3 train_loop.py STEPS     prints "loop <seconds>", from the second step on
"""
import sys
import time

import torch
import triton
import triton.language as tl


@triton.jit
def racy(target):
    tl.store(target, tl.program_id(0))


torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0.0, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 2).cuda().bfloat16()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.randn(16, 512, 1024, device="cuda", dtype=torch.bfloat16)
target = torch.zeros(1, device="cuda", dtype=torch.int32)

steps = int(sys.argv[1])
for step in range(steps + 1):
    if step == 1:
        torch.cuda.synchronize()
        start = time.perf_counter()
    if step == steps // 2:
        racy[(4,)](target)
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()
torch.cuda.synchronize()
print("loop", f"{time.perf_counter() - start:.6f}")
