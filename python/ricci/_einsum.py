"""`ricci.einsum`."""

from typing import Any, Protocol, TypeVar, overload

from ricci._dispatch import library_of
from ricci._numpy import LIBRARY as NUMPY
from ricci._numpy import Casting
from ricci._options import Options
from ricci._subscripts import Optimize, read_path, split_arguments


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = TypeVar("Array", bound=SupportsDLPack)


@overload
def einsum(
    subscripts: str,
    /,
    *operands: Array,
    out: Array | None = None,
    dtype: Any = None,
    optimize: Optimize = True,
    order: str | None = "K",
    casting: Casting | None = None,
    options: Options | None = None,
) -> Array: ...


@overload
def einsum(
    *arguments: Any,
    out: Any = None,
    dtype: Any = None,
    optimize: Optimize = True,
    order: str | None = "K",
    casting: Casting | None = None,
    options: Options | None = None,
) -> Any: ...


def einsum(
    subscripts: Any = None,
    /,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    optimize: Optimize = True,
    order: str | None = "K",
    casting: Casting | None = None,
    options: Options | None = None,
) -> Any:
    """Evaluates an einsum on its operands' device and current stream, and compiles it on first use.

    Under PyTorch it is differentiable.

    Args:
        subscripts: As for `numpy.einsum`. They are left out if each operand is followed by its list of labels.
        operands: The arrays, which are all of one library and on one device.
        out: The array to write. It may have any strides and type, and may overlap the operands.
        dtype: The type that the operands are converted to. By default, their promoted type.
        optimize: A path to follow. With True, False or the name of a search, Ricci makes its own search.
        order: For NumPy's arrays, the layout of the result, as for `numpy.einsum`.
        casting: For NumPy's arrays, the conversions to allow. By default, all that drop no imaginary part.
        options: How to compile and run it.

    Returns:
        `out`, or else a new array of the operands' library.
    """
    if not isinstance(subscripts, str):
        subscripts, operands = split_arguments((subscripts, *operands))
    path = None if optimize is True else read_path(optimize)
    library = library_of(operands if out is None else (*operands, out))
    if library is NUMPY:
        return NUMPY.einsum(subscripts, operands, out, dtype, path, options, order, casting)
    if order not in ("K", "C") or casting is not None:
        raise TypeError(f"order and casting are for NumPy's arrays, not those of {library.name}")
    return library.einsum(subscripts, operands, out, dtype, path, options)
