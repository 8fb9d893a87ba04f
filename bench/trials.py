"""Checks and times a peer by the rules of `ricci bench`. PyTorch holds the tensors and reads the GPU's clock."""

import itertools
import math
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from cases import Case

Work = Callable[[], object]

# One evaluation, which gives the result in row-major order.
Call = Callable[[], torch.Tensor]

# One way in which a library can run a case. It plans on entry, and frees what it holds on exit.
Method = Callable[[Case, list[torch.Tensor]], AbstractContextManager[Call]]

SAMPLE_SECONDS = 2e-3
RECORDED_UNDER_SECONDS = 1e-3
MOST_CALLS = 20
SAMPLE_COUNT = 5
MOST_CHECKED_ELEMENTS = 4096

# Of the positions of a minimum, those that rounding may move.
NEAR_TIE_SHARE = 1e-3

# A library's idle threads spin for a while, and would slow the next one's.
SETTLING_SECONDS = 0.03


def seconds(work: Work, device: torch.device) -> float:
    if device.type == "cpu":
        began = time.perf_counter()
        work()
        return time.perf_counter() - began
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3


def record(work: Work, device: torch.device) -> Work:
    """The same work, with as little as possible left for the host to do."""
    if device.type == "cpu":
        return work
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    replay: Work = graph.replay
    return replay


def seconds_per_call(call: Work, device: torch.device) -> float:
    call()
    estimate = seconds(call, device)
    calls = int(max(1, SAMPLE_SECONDS / max(estimate, SAMPLE_SECONDS / MOST_CALLS)))

    def repeated() -> None:
        for _ in range(calls):
            call()

    sample = record(repeated, device) if estimate < RECORDED_UNDER_SECONDS else repeated
    return statistics.median(seconds(sample, device) / calls for _ in range(SAMPLE_COUNT))


@contextmanager
def working_on(device: torch.device) -> Iterator[None]:
    """A GPU's default stream cannot be captured, so all work goes to another."""
    if device.type == "cpu":
        yield
        return
    with torch.cuda.device(device), torch.cuda.stream(torch.cuda.Stream()):
        yield


def choose_grid(case: Case) -> dict[str, list[int]]:
    """Positions along each axis of the result. Where there are two or more, the first and the last are among them."""
    chance = random.Random(0)
    counts = {label: min(1, case.extents[label]) for label in chance.sample(case.output, len(case.output))}
    for label in [*counts] * MOST_CHECKED_ELEMENTS.bit_length():
        if 2 * math.prod(counts.values()) <= MOST_CHECKED_ELEMENTS:
            counts[label] = min(2 * counts[label], case.extents[label])
    grid = {}
    for label, count in counts.items():
        last = case.extents[label] - 1
        grid[label] = [last, 0][:count] + chance.sample(range(1, last), max(count - 2, 0))
    return grid


def widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


class Trial:
    """A case's operands on a device, and some elements of its result in f64."""

    def __init__(self, case: Case, device: torch.device, program: Method | None = None) -> None:
        """Index statements need the method that defines them. All of their result is checked."""
        self.case = case
        self.device = device
        self.grid = choose_grid(case)
        torch.manual_seed(0)
        dtype = getattr(torch, case.arithmetic.element)
        self.operands = [torch.randn(case.shape(term), dtype=dtype, device=device) for term in case.inputs]
        if program is None:
            self.shape = case.shape(case.output)
            self.expected = torch.einsum(case.expression, *map(self.on_grid, self.operands, case.inputs))
            return
        for operand in itertools.compress(self.operands, case.positive):
            operand.copy_(operand.abs() + 1)
        with program(case, [widened(operand) for operand in self.operands]) as call:
            self.expected = call()
        self.shape = list(self.expected.shape)

    def on_grid(self, tensor: torch.Tensor, term: str) -> torch.Tensor:
        for axis, label in enumerate(term):
            if label in self.grid:
                positions = torch.tensor(self.grid[label], dtype=torch.int64, device=self.device)
                tensor = tensor.index_select(axis, positions)
        return widened(tensor)

    def check(self, result: torch.Tensor) -> None:
        if list(result.shape) != self.shape or not result.is_contiguous():
            raise RuntimeError("the result has the wrong shape, or is not row-major")
        if result.isnan().any():
            raise RuntimeError("some elements are NaN or were never written")
        if result.dtype == torch.int64:
            if int((result != self.expected).sum()) > NEAR_TIE_SHARE * result.numel():
                raise RuntimeError("too many positions differ")
            return
        difference = float((self.on_grid(result, self.case.output) - self.expected).flatten().norm())
        if not difference <= self.case.arithmetic.tolerance * float(self.expected.flatten().norm()):
            raise RuntimeError(f"the error is over {self.case.arithmetic.tolerance:.0e}")

    def microseconds(self, method: Method) -> float:
        """The time of one call. It raises if the method cannot run the case, or gets it wrong."""
        time.sleep(SETTLING_SECONDS)
        with method(self.case, self.operands) as call:
            self.check(call())
            return seconds_per_call(call, self.device) * 1e6
