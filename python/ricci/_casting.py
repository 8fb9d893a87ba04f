"""The type that an einsum works in, and the casts that it may make on the way. Types go by their common names."""

import functools
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from ricci._dtypes import FOREIGN_FLOATS, common_name
from ricci._errors import ArgumentError, DTypeError

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

_HALVES = {"float16", "bfloat16"}
_BYTE_FLOATS = FOREIGN_FLOATS - _HALVES


def _in_numpy(name: str) -> np.dtype[Any]:
    return np.dtype("float16" if name in FOREIGN_FLOATS else name)


def promote(names: Iterable[str]) -> str:
    """As in NumPy, with bfloat16 in the place of float16.

    The two together give float32, and an 8-bit float yields to either.
    """
    distinct = set(names)
    if len(distinct - {"bool"}) == 1 and distinct & _BYTE_FLOATS:
        return (distinct - {"bool"}).pop()
    promoted: str = np.result_type(np.bool_, *map(_in_numpy, distinct)).name
    if promoted == "float16" and "bfloat16" in distinct:
        return "float32" if "float16" in distinct else "bfloat16"
    return promoted


def can_cast(source: str, target: str, casting: Casting = "same_kind") -> bool:
    if {source, target} == _HALVES or (target in _BYTE_FLOATS and source != target and _in_numpy(source).kind in "iuf"):
        return casting in ("same_kind", "unsafe")
    return np.can_cast(_in_numpy(source), _in_numpy(target), casting)


@functools.lru_cache(maxsize=1024)
def product_type(operands: tuple[Any, ...], out: Any, dtype: Any, casting: Casting, out_promotes: bool) -> str | None:
    """What to give the compiler as `dtype`, for operands and an output of these types. Raises for a forbidden cast.

    The output's type takes part in promotion if `out_promotes`, or if the operands are integers or bools.
    """
    if casting not in get_args(Casting):
        raise ArgumentError(f"casting is one of {', '.join(map(repr, get_args(Casting)))}, not {casting!r}")
    sources = [common_name(operand) for operand in operands]
    target = None if out is None else common_name(out)
    product = promote(sources) if dtype is None else common_name(dtype)
    if dtype is None and target and (out_promotes or _in_numpy(product).kind in "biu"):
        product = promote([*sources, target])
    casts = [(f"operand {number}", source, product) for number, source in enumerate(sources)]
    for what, before, after in [*casts, ("the result", product, target or product)]:
        if not can_cast(before, after, casting):
            loss = ", which drops an imaginary part" if _in_numpy(before).kind == "c" != _in_numpy(after).kind else ""
            raise DTypeError(f"casting={casting!r} does not allow {what} to be cast from {before} to {after}{loss}")
    is_implied = dtype is None and (target is None or (not out_promotes and can_cast(product, target)))
    return None if is_implied else product
