"""Arrays, and what stands for them where only their types and shapes count."""

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

from ricci import _native
from ricci._dispatch import library_of
from ricci._options import Options


def describe(operand: Any) -> tuple[str, str | None]:
    """The spec of an array, of a spec such as "f32[128,64]" or of a shape, and the device if it is an array."""
    if isinstance(operand, str):
        return operand, None
    if isinstance(operand, tuple):
        return f"f32{[operator.index(extent) for extent in operand]}", None
    return _native.describe(library_of([operand]), operand)


def specs_and_options(operands: Sequence[Any], options: Options | None) -> tuple[list[str], Options]:
    """Unless the options say where to run, it is where the arrays are."""
    options = options or Options()
    described = [describe(operand) for operand in operands]
    if options.device is None and not options.target:
        options = dataclasses.replace(options, device=next((device for _, device in described if device), None))
    return [spec for spec, _ in described], options
