"""JAX's arrays. Under a transformation a call is a primitive, which XLA runs through its foreign function interface."""

# JAX is partly untyped, and the lint may run without it.
# mypy: disable-error-code="no-untyped-call"

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ricci import _native
from ricci._casting import Casting
from ricci._dtypes import COMMON_NAMES
from ricci._errors import DTypeError
from ricci._library import Library
from ricci._options import Options
from ricci._program import Given, Program, gradient_of, shapes_of, spec_of
from ricci._standard import Standard
from ricci._subscripts import Path, Subscripts


class Jax(Standard):
    def unless_watched(self, arrays: Iterable[Any], native: Callable[..., Any], *arguments: Any) -> Any:
        return None if self.is_wrapped else native(self, *arguments)

    def run_watched(
        self, program: Program, written: Sequence[str], arrays: dict[str, Any], numbers: Sequence[Any]
    ) -> dict[str, Any]:
        if written:
            self.export_output(arrays[written[0]])
        results = _RUN.bind(*arrays.values(), call=_Call(program, tuple(map(repr, numbers))))
        return dict(zip(program.results, results, strict=True))

    def adopt(self, array: Any, beside: Any) -> Any:
        return jnp.asarray(array) if isinstance(beside, jax.core.Tracer) else super().adopt(array, beside)

    def einsum(
        self,
        subscripts: Subscripts,
        operands: Sequence[Any],
        out: Any,
        dtype: Any,
        casting: Casting,
        path: Path | None,
        options: Options | None,
    ) -> Any:
        if not self.is_wrapped or out is not None:
            return super().einsum(subscripts, operands, out, dtype, casting, path, options)
        if dtype is not None or casting != "same_kind":
            dtype = self.product_type(subscripts, operands, None, dtype, casting)
        program = Program.of_einsum(subscripts, dtype, path, options, _specs_of(operands))
        return _RUN.bind(*operands, call=_Call(program))[0]


_LIBRARIES = {is_wrapped: Jax(jnp, is_wrapped=is_wrapped) for is_wrapped in (False, True)}


def library_for(kind: type) -> Library:
    return _LIBRARIES[issubclass(kind, jax.core.Tracer)]


@dataclasses.dataclass(frozen=True)
class _Call:
    """Its numbers are text, since 0 == 0.0. XLA need not make the inputs that are `unread`."""

    program: Program
    numbers: tuple[str, ...] = ()
    unread: frozenset[int] = frozenset()

    def given(self, arrays: Iterable[Any]) -> Given:
        return Given(
            _specs_of(arrays), tuple("0.0" if text in ("nan", "inf", "-inf") else text for text in self.numbers)
        )

    def bind(self, program: Program, arrays: Iterable[Any], unread: frozenset[int] = frozenset()) -> list[Any]:
        return list(_RUN.bind(*arrays, call=_Call(program, self.numbers, self.unread | unread)))


def _specs_of(arrays: Iterable[Any]) -> tuple[str, ...]:
    return tuple(spec_of(array.dtype, array.shape) for array in arrays)


def _is_inexact(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def _results_like(*arrays: Any, call: _Call) -> list[Any]:
    """Unless 64-bit types are on, JAX has 32 bits where Ricci promotes to 64. That will do if none were asked for."""
    results = []
    for dtype, extents in shapes_of(call.program, call.given(arrays)):
        narrow = jax.dtypes.canonicalize_dtype(COMMON_NAMES[dtype])
        if narrow != COMMON_NAMES[dtype] and re.search(rf"\b{dtype}\s*\(", call.program.text):
            raise DTypeError(f"the result needs {COMMON_NAMES[dtype]}: turn on jax_enable_x64, or cast the result")
        results.append(jax.core.ShapedArray([extent for _, _, extent in extents], narrow))
    return results


def _call_xla(platform: str, *arrays: Any, call: _Call) -> Any:
    program = call.program
    results = [jax.ShapeDtypeStruct(like.shape, like.dtype) for like in _results_like(*arrays, call=call)]
    specs, buffers = list(_specs_of(arrays)), list(arrays)
    for position in call.unread:
        specs[position] += f":{[0] * arrays[position].ndim}".replace(" ", "")
        buffers[position] = jnp.zeros((), arrays[position].dtype)
    options = program.options or Options()
    fields = dataclasses.asdict(options) | {"precompiled": os.fspath(options.precompiled)}
    return jax.ffi.ffi_call("ricci", results)(
        *buffers,
        platform=platform,
        program=program.text,
        inputs=_lines(program.inputs, specs),
        results=_lines(program.results, _specs_of(results)),
        numbers=_lines(
            program.numbers, (text.strip("'").removeprefix("(").removesuffix(")").lower() for text in call.numbers)
        ),
        **{name: str(value) for name, value in fields.items() if value is not None},
    )


def _lines(names: Iterable[str], values: Iterable[str]) -> str:
    return "\n".join(f"{name}={value}" for name, value in zip(names, values, strict=True))


def _push_forwards(arrays: Sequence[Any], tangents: Sequence[Any], *, call: _Call) -> Any:
    program = call.program
    changed = tuple(
        position for position, tangent in enumerate(tangents) if type(tangent) is not ad.Zero and _is_inexact(tangent)
    )
    likes = _results_like(*arrays, call=call)
    wanted = [position for position, like in enumerate(likes) if _is_inexact(like)]
    found: list[Any] = []
    if changed and wanted:
        given = call.given(arrays)
        gradient = gradient_of(program, given, changed, "cuda" if jax.default_backend() == "gpu" else "cpu")
        # What JAX would narrow is worked out again.
        types = [COMMON_NAMES[dtype] for dtype, _ in shapes_of(gradient.forward, given)[len(likes) :]]
        saves = all(jax.dtypes.canonicalize_dtype(dtype) == dtype for dtype in types)
        results = call.bind(gradient.forward if saves else program, arrays)
        linear = program.tangents(changed, wanted, gradient.saved if saves else ())
        found = call.bind(linear, [*arrays, *results[len(likes) :], *(tangents[position] for position in changed)])
    else:
        results = call.bind(program, arrays)
    changes = dict(zip(wanted, found, strict=False))
    return results[: len(likes)], [
        changes.get(position, ad.Zero(like.to_tangent_aval())) for position, like in enumerate(likes)
    ]


def _transpose(cotangents: Sequence[Any], *arrays: Any, call: _Call) -> list[Any]:
    """The gradient of a linear function, which is the same at every point. JAX conjugates nothing."""
    by = tuple(position for position, array in enumerate(arrays) if ad.is_undefined_primal(array))
    seeded = [position for position, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero]
    gradients = {}
    if seeded:
        point = [
            jnp.zeros(array.aval.shape, array.aval.dtype) if position in by else array
            for position, array in enumerate(arrays)
        ]
        program = dataclasses.replace(
            call.program, results=tuple(call.program.results[position] for position in seeded)
        )
        gradient = gradient_of(program, call.given(point), by, saved=())
        found = call.bind(
            gradient.backward,
            [*point, *(jnp.conj(cotangents[position]) for position in seeded)],
            gradient.unread & set(by),
        )
        gradients = dict(zip(by, map(jnp.conj, found), strict=True))
    return [gradients.get(position) for position in range(len(arrays))]


def _map(arrays: Sequence[Any], axes: Sequence[int | None], *, call: _Call) -> Any:
    batched = [position for position, axis in enumerate(axes) if axis is not None]
    moved = [array if axis is None else jnp.moveaxis(array, axis, 0) for array, axis in zip(arrays, axes, strict=True)]
    results = call.bind(call.program.mapped(batched), moved)
    return results, [0] * len(results)


@functools.partial(jax.jit, static_argnames="call")
def _run_now(*arrays: Any, call: _Call) -> Any:
    return _RUN.bind(*arrays, call=call)


def _execute(*arrays: Any, call: _Call) -> Any:
    with jax.disable_jit(False):
        return _run_now(*arrays, call=call)


_RUN = Primitive("ricci")
_RUN.multiple_results = True
_RUN.def_impl(_execute)
_RUN.def_abstract_eval(_results_like)
ad.primitive_jvps[_RUN] = _push_forwards
ad.primitive_transposes[_RUN] = _transpose
batching.primitive_batchers[_RUN] = _map
for _platform, _name in [("cpu", "cpu"), ("cuda", "CUDA")]:
    jax.ffi.register_ffi_target("ricci", _native.xla_handler(), platform=_name)
    mlir.register_lowering(_RUN, mlir.lower_fun(functools.partial(_call_xla, _platform)), platform=_platform)
