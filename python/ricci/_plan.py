"""`ricci.compile`, and the plans that it makes."""

from collections.abc import Sequence
from typing import Any, Literal

from ricci import _native
from ricci._dispatch import library_of
from ricci._errors import ArgumentError
from ricci._options import Options, to_native
from ricci._specs import specs_and_options
from ricci._statements import read_results, sort_bindings
from ricci._subscripts import Optimize, native_einsum, read_path, split_arguments


class Kernel:
    """One launch of a plan.

    Attributes:
        name: The name that profilers show.
        family: "map", "reduce", "box", "gemm", "chain" or "relay".
    """

    def __init__(self, kernel: _native.Kernel) -> None:
        self._kernel = kernel
        self.name = kernel.name
        self.family = kernel.family

    def code(self, stage: Literal["source", "ir", "cuda", "ptx", "sass", "llvm", "asm"] = "source") -> str:
        """The kernel at one stage on its way to the device; by default, as Ricci generated it."""
        return self._kernel.code(_native.CodeStage[stage]).decode()

    def cubin(self) -> bytes:
        """The binary of a GPU's kernel."""
        return self._kernel.code(_native.CodeStage.cubin)

    def __repr__(self) -> str:
        return f"<ricci.Kernel {self.name}>"


class Plan:
    """An expression that `compile` has compiled for arrays of given specs. Threads may share it.

    Attributes:
        inputs: The specs of the inputs.
        outputs: The specs of the outputs.
        input_names: For index statements, the names of the inputs.
        output_names: For index statements, the names of the outputs.
        target: What it was compiled for: "cpu", "sm_90a".
        kernels: The launches, in order.
        workspace_bytes: The temporary memory of one run.
        flops: The arithmetic of one run; a real multiply-add counts as two.
        bytes: The memory traffic of one run.
    """

    def __init__(self, plan: _native.Plan, options: Options, results: str | list[str] = "") -> None:
        self._plan = plan
        self._options = to_native(options)
        self._results = results
        self.inputs = tuple(plan.inputs)
        self.outputs = tuple(plan.outputs)
        self.input_names = tuple(plan.input_names)
        self.output_names = tuple(plan.output_names)
        self.target = plan.target
        self.kernels = tuple(map(Kernel, plan.kernels))
        self.workspace_bytes = plan.workspace_bytes
        self.flops = plan.flops
        self.bytes = plan.bytes

    def __call__(self, /, *operands: Any, **names: Any) -> Any:
        """Runs on the current stream, and returns what `einsum` or `run` would.

        An einsum takes its operands in order, and optionally `out`. Index statements take their bindings by name.
        """
        if self.output_names:
            return self._run_statements(*sort_bindings(operands, names))
        out = names.pop("out", None)
        if names:
            raise TypeError(f"the plan of an einsum takes its operands in order, and no {', '.join(names)}")
        return self._run(operands, [out], [])[0]

    def explain(self, format: Literal["text", "json", "dot"] = "text") -> str:
        """The steps in order, what is fused and elided, and each kernel's family, schedule and costs."""
        return self._plan.explain(_native.ReportFormat[format])

    def __repr__(self) -> str:
        return f"<ricci.Plan {', '.join(self.inputs)} -> {', '.join(self.outputs)} for {self.target}>"

    def _run_statements(self, arrays: dict[str, Any], numbers: list[tuple[str, complex]]) -> Any:
        for name in arrays.keys() - {*self.input_names, *self.output_names}:
            raise ArgumentError(f"the plan has no array {name}")
        for name in self.input_names - arrays.keys():
            raise ArgumentError(f"the plan needs an array for {name}")
        inputs = [arrays[name] for name in self.input_names]
        made = self._run(inputs, [arrays.get(name) for name in self.output_names], numbers)
        outputs = dict(zip(self.output_names, made, strict=True))
        return outputs[self._results] if isinstance(self._results, str) else tuple(map(outputs.get, self._results))

    def _run(self, inputs: Sequence[Any], outputs: list[Any], numbers: list[tuple[str, complex]]) -> list[Any]:
        arrays = [*inputs, *(output for output in outputs if output is not None)]
        library = library_of(arrays)
        library.refuse_gradients(arrays, "a plan")
        made = _native.run_plan(library, self._plan, inputs, outputs, numbers, self._options)
        return [library.finish(new) if given is None else given for given, new in zip(outputs, made, strict=True)]


def compile(*arguments: Any, options: Options | None = None, **keywords: Any) -> Plan:
    """Compiles an einsum or index statements, or finds them in the caches.

    It takes the arguments of `einsum` (with `out`, `dtype` and `optimize`) or those of `run`. A spec such as
    "f32[128,64]" or "bf16[?,64]" may stand for any array. A number stands for any number of its kind.
    """
    if arguments and isinstance(arguments[0], str) and "=" in arguments[0]:
        results = keywords.pop("results", None)
        return _compile_statements(arguments[0], *sort_bindings(arguments[1:], keywords), results, options)
    return _compile_einsum(arguments, options, **keywords)


def _compile_einsum(
    arguments: tuple[Any, ...], options: Options | None, out: Any = None, dtype: Any = None, optimize: Optimize = True
) -> Plan:
    subscripts, operands = split_arguments(arguments)
    specs, options = specs_and_options([*operands, *([] if out is None else [out])], options)
    call = native_einsum(subscripts, dtype, read_path(optimize), options)
    return Plan(_native.compile_einsum(call, specs[: len(operands)], None if out is None else specs[-1]), options)


def _compile_statements(
    program: str,
    arrays: dict[str, Any],
    numbers: list[tuple[str, complex]],
    results: Sequence[str] | None,
    options: Options | None,
) -> Plan:
    specs, options = specs_and_options(list(arrays.values()), options)
    wanted = read_results(program, results)
    named = list(zip(arrays, specs, strict=True))
    plan = _native.compile_statements(program, named, numbers, wanted, to_native(options))
    return Plan(plan, options, wanted[0] if results is None else wanted)
