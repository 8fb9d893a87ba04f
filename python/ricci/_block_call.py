"""A block-sparse einsum, as a function of its operands' data."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ricci import _native
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, native_einsum

# A dense array has none.
Structure: TypeAlias = _native.BlockStructure | None


class BlockCall(NamedTuple):
    """`wanted` is the result's structure, or the shape of a dense result. If it is given, so must `dtype` be."""

    subscripts: Subscripts
    structures: tuple[Structure, ...]
    wanted: Structure | tuple[int, ...] = None
    dtype: Any = None
    path: Path | None = None
    options: Options | None = None

    def execute(self, library: Any, arrays: Sequence[Any]) -> tuple[Structure, Any]:
        call = native_einsum(self.subscripts, self.dtype, self.path, self.options)
        return _native.block_einsum(library, call, self.structures, arrays, self.wanted)
