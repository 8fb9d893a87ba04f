"""Ricci works on the caller's current stream.

Each stream is first kept busy. Work that went to another would overtake it, and read the operand before it is set.
"""

import numpy as np
import pytest
from conftest import torch_on

import ricci

SIZE = 256
CYCLES = 200_000_000
CUBE = "ij,jk,kl->il"
SUMS = "s[i] = sum[j](X[i,j])"


def test_pytorchs_stream_on_cuda():
    torch = torch_on("cuda")
    x = torch.zeros(SIZE, SIZE, device="cuda")
    plan = ricci.compile(CUBE, x, x, x)
    ricci.einsum(CUBE, x, x, x), ricci.run(SUMS, X=x), plan(x, x, x), x.fill_(0)
    torch.cuda.synchronize()
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(CYCLES)
        x.fill_(1)
        results = [ricci.einsum(CUBE, x, x, x), plan(x, x, x), ricci.run(SUMS, X=x)]
        assert not stream.query(), "a call waited for the device"
        assert [result.unique().item() for result in results] == [SIZE**2, SIZE**2, SIZE]


def test_cupys_stream_on_cuda():
    cupy = pytest.importorskip("cupy")
    source = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;); }'
    spin = cupy.RawKernel(source, "spin")
    x = cupy.zeros((SIZE, SIZE), np.float32)
    plan = ricci.compile(CUBE, x, x, x)
    ricci.einsum(CUBE, x, x, x), ricci.run(SUMS, X=x), plan(x, x, x), x.fill(1), x.fill(0)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        spin((1,), (1,), (np.int64(CYCLES),))
        x.fill(1)
        results = [ricci.einsum(CUBE, x, x, x), plan(x, x, x), ricci.run(SUMS, X=x)]
        assert not stream.done, "a call waited for the device"
        assert [np.unique(result.get()).item() for result in results] == [SIZE**2, SIZE**2, SIZE]


def test_pytorch_captures_a_call_in_a_graph_on_cuda():
    torch = torch_on("cuda")
    x = torch.zeros(SIZE, SIZE, device="cuda")
    ricci.einsum(CUBE, x, x, x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        cube = ricci.einsum(CUBE, x, x, x)
    for value in 1, 2:
        x.fill_(value)
        graph.replay()
        assert cube.unique().item() == value**3 * SIZE**2
