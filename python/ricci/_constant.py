"""`ricci.constant`."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from ricci import _native
from ricci._dispatch import library_of
from ricci._dtypes import COMMON_NAMES
from ricci._errors import ArgumentError


class Constant:
    """What `constant` gives. It goes with the arrays of any library, on any device.

    Attributes:
        spec: Its type and its shape, and its nonzeros if they are part of the plan.
        array: Its elements, if they are not.
    """

    def __init__(self, spec: str, array: Any = None) -> None:
        self.spec = spec
        self.array = array
        self._copies: dict[tuple[str, str], Any] = {}

    @property
    def dtype(self) -> str:
        return COMMON_NAMES[self.spec.partition("[")[0]]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(_native.type_and_shape(self.spec.partition("{")[0])[1])

    def beside(self, operands: Iterable[Any]) -> Any:
        """Its elements, as an array like those among a call's operands."""
        other = next((each for each in operands if hasattr(each, "__dlpack__")), None)
        if other is None or not isinstance(self.array, np.ndarray):
            return self.array
        library = library_of([other])
        if library.is_wrapped:
            return library.adopt(self.array, other)
        key = library.name, str(other.device)
        if key not in self._copies:
            self._copies[key] = library.adopt(self.array, other)
        return self._copies[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self.spec, self.array)

    def __repr__(self) -> str:
        return f"<ricci.constant {self.spec.partition('{')[0]}>"


def constant(array: Any) -> Constant:
    """Makes a copy of an array's values part of each plan that reads it.

    A sum of products leaves out its zeros, so they turn no infinity into a NaN. If it is large, dense or not finite, it
    stays an ordinary operand.
    """
    if isinstance(array, Constant):
        return array
    if getattr(array, "requires_grad", False):
        raise ArgumentError("a constant has no gradient: detach the tensor, or pass it as it is")
    library = library_of([array])
    spec = _native.describe_constant(library, array)
    if spec.endswith("}"):
        return Constant(spec)
    return Constant(spec, np.array(array) if library.is_on_host else copy.deepcopy(array))
