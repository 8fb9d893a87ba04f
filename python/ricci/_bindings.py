"""What the names of index statements stand for."""

import functools
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ricci import _native
from ricci._constant import Constant
from ricci._dtypes import COMMON_NAMES, FOREIGN_FLOATS
from ricci._errors import ArgumentError, DTypeError
from ricci._library import Library
from ricci._specs import arrays_among, describe

# The spec of a constant goes with the numbers, since it is no array of the call's library.
Numbers: TypeAlias = list[tuple[str, Any]]

_NUMBERS = (int, float, complex, np.generic)
_SCALARS = frozenset(np.dtype(name) for name in COMMON_NAMES.values() if name not in {"bool", *FOREIGN_FLOATS})

names_in = functools.lru_cache(maxsize=1024)(_native.names_in)


def sort_bindings(mappings: Sequence[Any], names: dict[str, Any]) -> tuple[dict[str, Any], Numbers]:
    """Parts the numbers from the rest."""
    for mapping in mappings:
        if not isinstance(mapping, Mapping):
            raise TypeError("index statements take their arrays by name, as keywords or in a mapping")
        for name in mapping.keys() & names.keys():
            raise ArgumentError(f"{name} is bound twice")
        names = {**mapping, **names}
    arrays = {}
    numbers: Numbers = []
    for name, bound in names.items():
        if isinstance(bound, _NUMBERS):
            numbers.append((name, bound))
        elif type(bound) is not Constant:
            arrays[name] = bound
        elif bound.array is None:
            numbers.append((name, bound.spec))
        else:
            arrays[name] = bound.beside(names.values())
    return arrays, numbers


def sort_numbers(
    program: str, numbers: Numbers, library: Library, arrays: Collection[Any]
) -> tuple[Numbers, dict[str, Any]]:
    """Parts the plain numbers, which adapt to the arrays, from those that keep a type and become arrays of rank 0."""
    plain = []
    typed = {}
    for name, number in numbers:
        if isinstance(number, np.generic) and number.dtype in _SCALARS and library.keeps_type_of(number):
            names = names_in(program)
            if name not in names.fixed and name not in names.assigned:
                typed[name] = library.scalar(number, next(iter(arrays_among(arrays)), None))
                continue
        value = _to_python(name, number) if isinstance(number, np.generic) else number
        if not isinstance(value, int) or -(2**63) <= value < 2**63:
            plain.append((name, value))
        elif 0 < value < 2**64 and any(describe(array).dtype == "uint64" for array in arrays):
            typed[name] = library.scalar(np.uint64(value), next(iter(arrays_among(arrays)), None))
        else:
            raise DTypeError(f"{name} is {value}, which does not fit i64")
    return plain, typed


def _to_python(name: str, number: np.generic) -> complex:
    value = number.item()
    if number.dtype.kind in "mM" or not isinstance(value, int | float | complex):
        raise DTypeError(f"Ricci cannot compute on {name}, a NumPy scalar of {number.dtype}")
    return value


def read_results(program: str, results: Sequence[str] | None) -> list[str]:
    if results is None:
        return [names_in(program).result]
    if isinstance(results, str):
        raise TypeError(f"results is a list of names: write [{results!r}]")
    return list(results)
