"""Calls in the graphs of `torch.compile`.

Its front end cannot read Ricci's, so it records each call whole. The next stage makes that call again, on fake tensors,
and so finds the operators.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch

import ricci
from ricci._constant import Constant
from ricci._options import Options
from ricci._subscripts import Terms

_FIELDS = tuple(field.name for field in dataclasses.fields(Options))


def _fields_of(options: Options | None) -> dict[str, Any] | None:
    if options is None:
        return None
    return {name: str(options.precompiled) if name == "precompiled" else getattr(options, name) for name in _FIELDS}


def _options_with(fields: dict[str, Any] | None) -> Options | None:
    return None if fields is None else Options(**_fixed(fields))


def _plain(value: Any, others: Iterable[Any]) -> Any:
    """A graph cannot hold a constant, but it can hold its spec or its elements."""
    if not isinstance(value, Constant):
        return value
    device = next((other.device for other in others if isinstance(other, torch.Tensor)), None)
    return value.spec if value.array is None else torch.as_tensor(value.array, device=device)


def _fixed(value: Any) -> Any:
    """The graph may have made a symbol of any number."""
    if isinstance(value, str) and value.endswith("}"):
        return Constant(value)
    if isinstance(value, dict):
        return {name: _fixed(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_fixed, value))
    return (
        int(value) if isinstance(value, torch.SymInt) else float(value) if isinstance(value, torch.SymFloat) else value
    )


@torch.compiler.allow_in_graph  # type: ignore[misc, untyped-decorator, unused-ignore]
def _run(program: str, mappings: list[dict[str, Any]], results: Any, options: dict[str, Any] | None) -> Any:
    return ricci.run(program, *_fixed(mappings), results=results, options=_options_with(options))


@torch.compiler.allow_in_graph  # type: ignore[misc, untyped-decorator, unused-ignore]
def _einsum(arguments: tuple[Any, ...], keywords: dict[str, Any], options: dict[str, Any] | None) -> Any:
    return ricci.einsum(*_fixed(arguments), **_fixed(keywords), options=_options_with(options))


def run(
    program: str, bindings: Sequence[Mapping[str, Any]], names: dict[str, Any], results: Any, options: Options | None
) -> Any:
    mappings = [*bindings, names]
    values = [value for mapping in mappings for value in mapping.values()]
    plain = [{name: _plain(value, values) for name, value in mapping.items()} for mapping in mappings]
    return _run(program, plain, results, _fields_of(options))


def call_einsum(
    arguments: tuple[Any, ...], out: Any, dtype: Any, optimize: Any, order: Any, casting: Any, options: Options | None
) -> Any:
    keywords = {"out": out, "dtype": dtype, "optimize": optimize, "order": order, "casting": casting}
    return _einsum(tuple([_plain(each, arguments) for each in arguments]), keywords, _fields_of(options))


def einsum(
    subscripts: Any, operands: Sequence[Any], out: Any, dtype: Any, casting: Any, path: Any, options: Options
) -> Any:
    arguments = [subscripts, *operands]
    if isinstance(subscripts, Terms):
        arguments = [
            item for operand, term in zip(operands, subscripts.inputs, strict=True) for item in (operand, _labels(term))
        ]
        arguments += [] if subscripts.output is None else [_labels(subscripts.output)]
    return call_einsum(tuple(arguments), out, dtype, True if path is None else list(path), "K", casting, options)


def _labels(term: Sequence[int]) -> list[Any]:
    return [... if label < 0 else label for label in term]
