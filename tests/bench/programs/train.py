"""train.py [SCALE] [graph]: trains a small language model, with a new batch for each step.

It prints "step SECONDS", the mean of the later steps. With "graph", those replay a CUDA graph.
"""
import sys
import time

import torch

WORDS, USED_WORDS, WIDTH, LAYERS, LENGTH = 8192, 256, 512, 4, 256
EARLY_STEPS, LATER_STEPS = 4, 16


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(WORDS, WIDTH)
        self.layers = torch.nn.ModuleList(
            torch.nn.TransformerEncoderLayer(
                WIDTH, WIDTH // 64, 4 * WIDTH, activation="gelu", batch_first=True, norm_first=True
            )
            for _ in range(LAYERS)
        )
        self.head = torch.nn.Sequential(torch.nn.LayerNorm(WIDTH), torch.nn.Linear(WIDTH, WORDS))
        self.register_buffer("mask", torch.nn.Transformer.generate_square_subsequent_mask(LENGTH))

    def forward(self, tokens):
        state = self.embedding(tokens)
        for layer in self.layers:
            state = layer(state, self.mask, is_causal=True)
        return self.head(state)


scale = int(sys.argv[1]) if sys.argv[1:] else 1
replays = sys.argv[2:] == ["graph"]
torch.manual_seed(0)
model = Model().cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, capturable=replays)
tokens = torch.zeros(8 * scale, LENGTH, dtype=torch.long, device="cuda")
loss = torch.zeros((), device="cuda")


def step():
    """The model learns to name the word after each token."""
    with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
        value = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten() + 1)
    value.backward()
    optimizer.step()
    optimizer.zero_grad()
    loss.copy_(value.detach())


def train(run_step, count):
    """Returns the last loss."""
    for _ in range(count):
        tokens.random_(USED_WORDS)
        run_step()
    return loss.item()


# A capture needs earlier steps outside the default stream.
torch.cuda.synchronize()
torch.cuda.set_stream(torch.cuda.Stream())
early_loss = train(step, EARLY_STEPS)
later_step = step
if replays:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    later_step = graph.replay
    train(later_step, 1)
start = time.perf_counter()
later_loss = train(later_step, LATER_STEPS)
print(f"step {(time.perf_counter() - start) / LATER_STEPS:.6f}", flush=True)
if not later_loss < early_loss:
    sys.exit(f"wrong result: the loss went from {early_loss} to {later_loss}")
