"""What Ricci raises. Each class is also the built-in one that NumPy raises for such a mistake."""

from ricci._native import ErrorKind


class Error(RuntimeError):
    """Every error that Ricci itself reports. `kind` is as in C++: "syntax", "shape", "device" and so on."""

    kind = "internal"


class ArgumentError(Error, ValueError):
    """A mistake in the expression, in a shape or in an argument, or input past a limit."""

    kind = "argument"


class DTypeError(Error, TypeError):
    """An element type that does not fit."""

    kind = "type"


class OutOfMemoryError(Error, MemoryError):
    """The device, or the memory limit, leaves too little room."""

    kind = "memory"


_CLASSES: dict[ErrorKind, type[Error]] = {
    ErrorKind.syntax: ArgumentError,
    ErrorKind.shape: ArgumentError,
    ErrorKind.argument: ArgumentError,
    ErrorKind.limit: ArgumentError,
    ErrorKind.type: DTypeError,
    ErrorKind.memory: OutOfMemoryError,
}


def from_native(kind: ErrorKind, message: str) -> Error:
    """What the native module raises for a C++ error."""
    error = _CLASSES.get(kind, Error)(message)
    error.kind = kind.name
    return error
