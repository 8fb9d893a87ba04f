"""`ricci.run`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ricci import _native
from ricci._dispatch import library_of
from ricci._errors import ArgumentError, DTypeError
from ricci._options import Options, to_native


def run(
    program: str,
    /,
    *bindings: Mapping[str, Any],
    results: Sequence[str] | None = None,
    options: Options | None = None,
    **names: Any,
) -> Any:
    """Runs index statements on their arrays' device and current stream, and compiles them on first use.

    Every array whose name the statements assign is written. A tensor that requires a gradient is refused.

    Args:
        program: The statements, such as "y[i] = relu(A[i,k] * x[k] + b[i])".
        bindings: Mappings from names to the arrays or the numbers that they stand for.
        results: The assigned names to return.
        options: How to compile and run them.
        names: More bindings.

    Returns:
        What the last statement assigns: its bound array, or else a new one. With `results`, a tuple of those.
    """
    arrays, numbers = sort_bindings(bindings, names)
    library = library_of(arrays.values())
    library.refuse_gradients(arrays.values(), "ricci.run")
    wanted = read_results(program, results)
    made = _native.run(library, program, arrays, numbers, wanted, to_native(options))
    outputs = tuple(
        array if name in arrays else library.finish(array) for name, array in zip(wanted, made, strict=True)
    )
    return outputs[0] if results is None else outputs


def synchronize(device: str = "auto") -> None:
    """Waits for all work on "cuda", "cuda:N" or the best device. Then raises if a gather there was out of range."""
    _native.synchronize(device)


def sort_bindings(mappings: Sequence[Any], names: dict[str, Any]) -> tuple[dict[str, Any], list[tuple[str, complex]]]:
    """Parts the numbers from the rest."""
    for mapping in mappings:
        if not isinstance(mapping, Mapping):
            raise TypeError("index statements take their arrays by name, as keywords or in a mapping")
        for name in mapping.keys() & names.keys():
            raise ArgumentError(f"{name} is bound twice")
        names = {**mapping, **names}
    arrays = {}
    numbers = []
    for name, bound in names.items():
        value = bound.item() if isinstance(bound, np.generic) else bound
        if not isinstance(value, int | float | complex):
            arrays[name] = bound
        elif isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise DTypeError(f"{name} is {value}, which does not fit i64")
        else:
            numbers.append((name, value))
    return arrays, numbers


def read_results(program: str, results: Sequence[str] | None) -> list[str]:
    if results is None:
        return [_native.result_of(program)]
    if isinstance(results, str):
        raise TypeError(f"results is a list of names: write [{results!r}]")
    return list(results)
