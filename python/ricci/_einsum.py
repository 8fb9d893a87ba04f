"""`ricci.einsum`."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar, overload

from numpy import asarray, ndarray

from ricci import _native
from ricci._blocks import BlockArray, block_einsum
from ricci._casting import Casting
from ricci._constant import Constant
from ricci._dispatch import compiling_graphs, library_of, unpack
from ricci._errors import ArgumentError
from ricci._numpy import LIBRARY, NumPy
from ricci._optimize import Optimize, read_path
from ricci._options import Options, check_options
from ricci._program import Program, spec_of
from ricci._statements import run
from ricci._subscripts import Path, Subscripts, count_terms, name_labels, split_arguments


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=SupportsDLPack)

_OWN_CLASSES = {BlockArray, Constant}


@overload
def einsum(
    subscripts: str,
    /,
    *operands: Array,
    out: Array | None = None,
    dtype: Any = None,
    optimize: Optimize = True,
    order: str | None = "K",
    casting: Casting | None = "same_kind",
    options: Options | None = None,
) -> Array: ...


@overload
def einsum(
    *arguments: Any,
    out: Any = None,
    dtype: Any = None,
    optimize: Optimize = True,
    order: str | None = "K",
    casting: Casting | None = "same_kind",
    options: Options | None = None,
) -> Any: ...


def einsum(
    subscripts: Any = None,
    /,
    *arguments: Any,
    out: Any = None,
    dtype: Any = None,
    optimize: Optimize = True,
    order: str | None = "K",
    casting: Casting | None = "same_kind",
    options: Options | None = None,
) -> Any:
    """Evaluates an einsum on its operands' device and current stream.

    Under PyTorch it is differentiable.

    Args:
        subscripts: As for `numpy.einsum`. They are left out if each operand is followed by its list of labels.
        arguments: The arrays, or one list of them. All are of one library and on one device. Any may be a
            `constant`, or a `BlockArray`, which makes the result one.
        out: The array to write. It may have any strides, and may overlap the operands.
        dtype: The type that the operands are converted to. By default, their promoted type.
        optimize: A path to follow, or an optimiser to ask for one. With True, False or the name of a search, Ricci
            makes its own search.
        order: For NumPy's arrays, the layout of the result, as for `numpy.einsum`.
        casting: The conversions to allow, to `dtype` and to the type of `out`, as NumPy names them.
        options: How to compile and run it.

    Returns:
        `out`, or else a new array of the operands' library.
    """
    graphs = None
    if not arguments or type(arguments[0]) is not ndarray:
        graphs = compiling_graphs()
    elif out is dtype is options is None and type(optimize) is bool and order == "K" and casting == "same_kind":
        result = _native.plain_einsum(LIBRARY, subscripts, arguments)
        if result is not None:
            return result
    if graphs and not any(isinstance(argument, BlockArray) for argument in (subscripts, *arguments)):
        return graphs.call_einsum((subscripts, *arguments), out, dtype, optimize, order, casting, options)

    operands: Sequence[Any] = arguments
    if not isinstance(subscripts, str):
        subscripts, operands = split_arguments((subscripts, *arguments))
    elif len(arguments) == 1 and isinstance(arguments[0], (list, tuple)):
        operands = unpack(arguments[0], count_terms(subscripts))
    if options is not None:
        check_options(options)
    try:
        path = None if optimize is True else read_path(optimize, subscripts, operands)
        if not _OWN_CLASSES.isdisjoint(map(type, (*operands, out))):
            return _einsum_of_own(subscripts, operands, out, dtype, path, options)
        library = library_of(operands if out is None else (*operands, out))
        if type(library) is NumPy:
            return library.einsum(subscripts, operands, out, dtype, casting or "same_kind", path, options, order)
        if order not in ("K", "C"):
            raise TypeError(f"order is for NumPy's arrays, not those of {library.name}")
        return library.einsum(subscripts, operands, out, dtype, casting or "same_kind", path, options)
    except ArgumentError as error:
        name_labels(error, subscripts)
        raise


def _einsum_of_own(
    subscripts: Subscripts, operands: Sequence[Any], out: Any, dtype: Any, path: Path | None, options: Options | None
) -> Any:
    if any(isinstance(each, BlockArray) for each in (*operands, out)):
        if any(isinstance(each, Constant) for each in operands):
            raise TypeError("an einsum of block arrays takes no constant: pass its array")
        return block_einsum(subscripts, operands, out, dtype, path, options)
    arrays = [operand if hasattr(operand, "dtype") else asarray(operand) for operand in operands]
    specs = tuple(spec_of(array.dtype, array.shape) for array in arrays)
    program = Program.of_einsum(subscripts, dtype, path, options, specs)
    bindings = dict(zip(program.inputs, arrays, strict=True)) | ({} if out is None else {program.results[0]: out})
    return run(program.text, bindings, options=options)
