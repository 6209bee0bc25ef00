"""Examples for gpu.sh, which has their outcomes."""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def add_up(values, total, IS_ATOMIC: tl.constexpr):
    part = tl.sum(tl.load(values + tl.program_id(0) * 128 + tl.arange(0, 128)))
    if IS_ATOMIC:
        tl.atomic_add(total, part)
    else:
        tl.store(total, tl.load(total) + part)


def total_of(is_atomic):
    total = torch.zeros(1, device="cuda")
    add_up[(8,)](torch.arange(1024.0).cuda(), total, is_atomic)
    return total.item()


def test_racy():
    assert total_of(is_atomic=False) > 0


def test_correct():
    assert total_of(is_atomic=True) == sum(range(1024))


@pytest.mark.racetape_expect("race")
def test_expects():
    total_of(is_atomic=False)


def test_streams():
    values = torch.zeros(1024, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        values.add_(1)
    torch.cuda.synchronize()
