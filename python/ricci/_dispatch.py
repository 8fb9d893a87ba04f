"""Which library a call's arrays belong to. None is imported before one of its arrays is seen."""

import functools
import importlib
from collections.abc import Iterable
from typing import Any

from ricci._library import Library
from ricci._numpy import LIBRARY as NUMPY
from ricci._standard import Standard

_known: dict[type, Library] = {}
_standard = functools.cache(Standard)


def library_of(arrays: Iterable[Any]) -> Library:
    """What has no DLPack interface, such as a list, is for NumPy to read."""
    kind = found = None
    for array in arrays:
        if type(array) is kind:
            continue
        kind = type(array)
        library = _known.get(kind) or _known.setdefault(kind, _identify(array))
        if found is not None and library is not found:
            raise TypeError(f"the arrays of one call must be of one library, not of {found.name} and {library.name}")
        found = library
    return found or NUMPY


def _identify(array: Any) -> Library:
    packages = {base.__module__.partition(".")[0] for base in type(array).__mro__}
    for package in packages & {"cupy", "torch"}:
        library: Library = importlib.import_module(f"ricci._{package}").LIBRARY
        return library
    if "numpy" in packages or not hasattr(array, "__dlpack__") or not hasattr(array, "__array_namespace__"):
        return NUMPY
    return _standard(array.__array_namespace__())
