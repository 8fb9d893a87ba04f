"""cuTENSOR as a peer. An einsum becomes its permutations, reductions and contractions, pairwise in the best order."""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import cutensor_library as api
import torch
from cases import Case, best_order, distinct
from trials import Call

WORKSPACE_LIMIT = 4 << 30
ALIGNMENT = 256  # PyTorch's allocations on a GPU have at least this.


@dataclass(frozen=True)
class Factor:
    tensor: torch.Tensor
    term: str


@dataclass(frozen=True)
class Variant:
    """A way to run cuTENSOR. By default, as it comes."""

    library: api.Library
    is_patient: bool = False
    splits_f32: bool = False
    uses_jit: bool = False

    def __str__(self) -> str:
        choices = {"patient": self.is_patient, "3xTF32": self.splits_f32, "JIT": self.uses_jit}
        return " ".join(["cuTENSOR", *(name for name, is_chosen in choices.items() if is_chosen)])

    @contextmanager
    def __call__(self, case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
        with ExitStack() as owner:
            program = Program(self, case, operands[0], owner)
            factors = [Factor(*pair) for pair in zip(operands, case.inputs, strict=True)]
            for step in best_order(case):
                factors.append(program.contract(factors[step.left], factors[step.right], step.result))
            result = factors[-1] if len(operands) > 1 else program.rearrange(factors[0], case.output)
            yield lambda: program.run(result)


def other_variants(library: api.Library, case: Case, uses_jit: bool) -> list[Variant]:
    """Those that are worth timing beside the default."""
    is_product = len(case.inputs) > 1
    splits = [False, True] if is_product and case.dtype in ("f32", "c64") else [False]
    variants = [Variant(library, is_patient, split) for split in splits for is_patient in (False, True)][1:]
    return variants + [Variant(library, False, split, True) for split in splits if uses_jit and is_product]


class Program:
    """Planned operations, in order. Each method that adds one gives its result, which is NaN until the first run."""

    def __init__(self, variant: Variant, case: Case, like: torch.Tensor, owner: ExitStack) -> None:
        self.variant = variant
        self.library = variant.library
        self.case = case
        self.like = like
        self.owner = owner
        self.launches: list[Callable[[int], None]] = []
        self.results: list[torch.Tensor] = []  # The launches hold only addresses.
        self.workspace = like.new_empty(0, dtype=torch.uint8)

        # A real scalar is read from the first part of a complex one.
        is_double = case.dtype in ("f64", "c128")
        scalar = (ctypes.c_double if is_double else ctypes.c_float) * 2
        self.one, self.zero = scalar(1, 0), scalar(0, 0)
        self.plain = "64F" if is_double else "32F"

    def run(self, result: Factor) -> torch.Tensor:
        stream = torch.cuda.current_stream().cuda_stream if self.like.is_cuda else 0
        for launch in self.launches:
            launch(stream)
        return result.tensor

    def rearrange(self, source: Factor, term: str) -> Factor:
        result = self.allocate(term)
        a, d = self.describe(source), self.describe(result)
        addresses = source.tensor.data_ptr(), result.tensor.data_ptr()
        compute = self.library.compute_descriptor(self.plain)
        if set(source.term) == set(term):
            plan = self.plan("Permutation", *a, api.OP_IDENTITY, *d, compute)
            arguments = (self.library.handle, plan, self.one, *addresses)
            self.launches.append(lambda stream: self.library.call("Permute", *arguments, stream))
        else:
            plan = self.plan("Reduction", *a, api.OP_IDENTITY, *d, api.OP_IDENTITY, *d, api.OP_ADD, compute)
            self.add_sum("Reduce", plan, [source], result)
        return result

    def contract(self, left: Factor, right: Factor, term: str) -> Factor:
        left = self.sum_private_labels(left, right.term + term)
        right = self.sum_private_labels(right, left.term + term)
        result = self.allocate(term)
        a, b, d = self.describe(left), self.describe(right), self.describe(result)
        mode = "TF32" if self.case.dtype == "tf32" else "3XTF32" if self.variant.splits_f32 else self.plain
        operands = (*a, api.OP_IDENTITY, *b, api.OP_IDENTITY, *d, api.OP_IDENTITY, *d)
        plan = self.plan("Contraction", *operands, self.library.compute_descriptor(mode))
        self.add_sum("Contract", plan, [left, right], result)
        return result

    def sum_private_labels(self, factor: Factor, shared: str) -> Factor:
        """In a contraction, each mode must belong to two tensors."""
        kept = "".join(label for label in factor.term if label in shared)
        return factor if kept == factor.term else self.rearrange(factor, distinct(kept))

    def add_sum(self, name: str, plan: ctypes.c_void_p, factors: list[Factor], result: Factor) -> None:
        needed = ctypes.c_uint64()
        query = (api.PLAN_REQUIRED_WORKSPACE, ctypes.byref(needed), ctypes.sizeof(needed))
        self.library.call("PlanGetAttribute", self.library.handle, plan, *query)
        if needed.value > self.workspace.numel():
            self.workspace = self.workspace.new_empty(needed.value)
        inputs, output = [factor.tensor.data_ptr() for factor in factors], result.tensor.data_ptr()
        arguments = (self.library.handle, plan, self.one, *inputs, self.zero, output, output)
        self.launches.append(
            lambda stream: self.library.call(name, *arguments, self.workspace.data_ptr(), needed.value, stream)
        )

    def allocate(self, term: str) -> Factor:
        self.results.append(self.like.new_full(self.case.shape(term), math.nan))
        return Factor(self.results[-1], term)

    def describe(self, factor: Factor) -> tuple[ctypes.c_void_p, object]:
        """The descriptor and the modes, fastest first. A diagonal is one mode, with the sum of its axes' strides."""
        labels = distinct(factor.term[::-1])
        axes = list(zip(factor.term, factor.tensor.stride(), strict=True))
        strides = [sum(stride for other, stride in axes if other == label) for label in labels]
        array = ctypes.c_int64 * len(labels)
        layout = (len(labels), array(*self.case.shape(labels)), array(*strides))
        data_type = api.DATA_TYPES[self.case.arithmetic.element]
        descriptor = self.library.create(self.owner, "TensorDescriptor", *layout, data_type, ALIGNMENT)
        return descriptor, (ctypes.c_int32 * len(labels))(*map(ord, labels))

    def plan(self, name: str, *arguments: object) -> ctypes.c_void_p:
        operation = self.library.create(self.owner, name, *arguments)
        algorithm = api.ALGO_DEFAULT_PATIENT if self.variant.is_patient else api.ALGO_DEFAULT
        jit = api.JIT_MODE_DEFAULT if self.variant.uses_jit and name == "Contraction" else api.JIT_MODE_NONE
        preference = self.library.create(self.owner, "PlanPreference", algorithm, jit)
        uncached = ctypes.c_int(api.CACHE_MODE_NONE)  # So that no variant is handed the plan of another.
        setting = (api.PLAN_PREFERENCE_CACHE_MODE, ctypes.byref(uncached), ctypes.sizeof(uncached))
        self.library.call("PlanPreferenceSetAttribute", self.library.handle, preference, *setting)
        return self.library.create(self.owner, "Plan", operation, preference, WORKSPACE_LIMIT)
