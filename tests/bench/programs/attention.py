"""attention.py [SCALE]: causal attention in Triton, for several lengths, held against the CPU's."""
import sys

import torch
import triton
import triton.language as tl

HEAD, BLOCK = 64, 64


@triton.jit
def attend(queries, keys, values, out, length, HEAD: tl.constexpr, BLOCK: tl.constexpr):
    """A program has BLOCK queries of one head, and normalises their softmax as it goes."""
    first = tl.program_id(0) * BLOCK
    head = tl.program_id(1) * length * HEAD
    within = tl.arange(0, BLOCK)
    tile = within[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
    query = tl.load(queries + head + first * HEAD + tile)
    highest = tl.full([BLOCK], float("-inf"), tl.float32)
    total = tl.zeros([BLOCK], tl.float32)
    result = tl.zeros([BLOCK, HEAD], tl.float32)
    for start in range(0, first + BLOCK, BLOCK):
        at = head + start * HEAD + tile
        scores = tl.dot(query, tl.trans(tl.load(keys + at))) * HEAD**-0.5
        scores = tl.where(start + within[None, :] <= first + within[:, None], scores, float("-inf"))
        higher = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp(scores - higher[:, None])
        decay = tl.exp(highest - higher)
        total = total * decay + tl.sum(weights, 1)
        result = tl.dot(weights.to(tl.float16), tl.load(values + at), result * decay[:, None])
        highest = higher
    tl.store(out + head + first * HEAD + tile, (result / total[:, None]).to(tl.float16))


def check_attention(heads, length):
    inputs = torch.randn(3, heads, length, HEAD).half()
    queries, keys, values = inputs.cuda()
    out = torch.empty_like(queries)
    attend[length // BLOCK, heads](queries, keys, values, out, length, HEAD, BLOCK)
    exact = torch.nn.functional.scaled_dot_product_attention(*inputs[:, -1:].float(), is_causal=True)
    torch.testing.assert_close(out[-1:].cpu().float(), exact, atol=0.01, rtol=0.01)


if __name__ == "__main__":
    torch.manual_seed(0)
    scale = int(sys.argv[1]) if sys.argv[1:] else 1
    lengths = [256, 512, 1024, 1536, 2048, 1024]
    for length in lengths:
        check_attention(16 * scale, length)
    print(len(lengths), "lengths")
