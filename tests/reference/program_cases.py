"""Index statements, each beside the same thing in NumPy. The names are as in tests/support/program_problem.hpp."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

INF, NAN = math.inf, math.nan


@dataclass(frozen=True)
class ProgramCase:
    rule: str
    text: str
    names: str
    numpy: Callable[..., Any]  # Takes what is read, in the order of the names. Gives the output, or a tuple of them.
    values: dict[str, list[Any]] = field(default_factory=dict)  # By default random.
    output: str = ""  # A name that has a spec, but is not read.


def in_double(function: Callable[[float], float]) -> Callable[..., Any]:
    """A function that NumPy lacks."""
    return lambda x: np.vectorize(function, otypes=[float])(x).astype(x.dtype)


def softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def convolve(image: Any, weights: Any) -> Any:
    return np.einsum("cyr,fcr->fy", np.lib.stride_tricks.sliding_window_view(image, 3, 1)[:, ::2], weights)


def round_away(x: float) -> float:
    return math.copysign(math.floor(abs(x) + 0.5), x)


def updated(x: Any, place: Any, part: Any) -> Any:
    result = x.copy()
    result[place] = part
    return result


C = ProgramCase
# fmt: off
FORM = [
    C("separators and comments", "a[i] = x[i] + 1 # one\n\nb[i] = a[i] *\n (2 +\n x[i]); c[i] = -b[i]", "x=f32[3]",
      lambda x: -((x + 1) * (2 + x))),
    C("names of any script", "ψ'[λ] = int[λ] * _x2[λ]", "int=f32[3] _x2=f32[3]", lambda a, b: a * b),
    C("a tensor may be called mean", "y[i] = mean[i] - mean[k](mean[k])", "mean=f64[4]", lambda x: x - x.mean()),
    C("rank 0", "y[i] = s * x[i] + s[]", "s=f32[] x=f32[3]", lambda s, x: s * x + s),
    C("imaginary literals", "y[i] = 3i * x[i] + 1e-1", "x=f32[3]", lambda x: 3j * x + 1e-1),
    C("reserved constants", "y[i] = select(x[i] > 0 && true || false, pi, -inf)", "x=f64[6]",
      lambda x: np.where(x > 0, np.pi, -INF)),
    C("nan", "y[i] = x[i] + nan", "x=f32[2]", lambda x: x + NAN),
    C("precedence", "y[i] = a[i] - b[i] - 2 * a[i] / 3 * b[i]", "a=f64[3] b=f64[3]",
      lambda a, b: a - b - 2 * a / 3 * b),
    C("power binds tighter than minus", "y[i] = -x[i]^2", "x=f64[3]", lambda x: -(x**2)),
    C("power goes right to left", "y[i] = x[i]^2**3", "x=f64[3]", lambda x: x**8),
    C("a negative power", "y[i] = x[i]^-2", "x=f64[3]>0", lambda x: x**-2),
    C("logic", "y[i] = a[i] || !b[i] && x[i] + 1 <= 1", "a=bool[9] b=bool[9] x=f32[9]",
      lambda a, b, x: a | (~b & (x + 1 <= 1))),
    C("comparisons", "y[i] = i8(a[i] < b[i]) + 2*i8(a[i] >= b[i]) + 4*i8(a[i] == b[i]) + 8*i8(a[i] != b[i])",
      "a=f32[4] b=f32[4]", lambda a, b: ((a < b) + 2 * (a >= b) + 4 * (a == b) + 8 * (a != b)).astype("i1"),
      {"a": [1, 2, 3, NAN], "b": [2, 2, 2, 2]}),
]

STATEMENTS = [
    C("+=", "D[a,b] += alpha * conj(A[k,a]) * B[k,b]", "D=c64[2,3] alpha=0.5 A=c64[4,2] B=c64[4,3]",
      lambda d, alpha, a, b: d + alpha * a.conj().T @ b),
    C("-= takes the whole right side", "y[i] -= a[i] - 1", "y=f32[3] a=f32[3]", lambda y, a: y - (a - 1)),
    C("*= takes the whole right side", "y[i] *= a[i] + 1", "y=f32[3] a=f32[3]", lambda y, a: y * (a + 1)),
    C("merged axes", "y[i*size(b,0) + j] = a[i] * b[j]", "a=f32[2] b=f32[3]", np.kron),
    C("merged axes, interleaved", "Y[r, i + 3*j] = A[i,j,r]", "A=i32[3,2,2]", lambda a: a.T.reshape(2, 6)),
    C("a broadcast output", "Y[i,j] = x[i] where j < 2", "x=f32[3]", lambda x: np.stack([x, x], 1)),
    C("several outputs", "s[i] = sum[k](X[i,k]); m[i] = max[k](X[i,k]); d[i] = m[i] - s[i]", "X=f32[2,3] d s",
      lambda x: (x.max(1) - x.sum(1), x.sum(1))),
    C("a name is assigned again", "t[i] = x[i]; t[i] = t[i] * 2; y[i] = t[i] + x[i]", "x=f32[3]", lambda x: 3 * x),
    C("assigning again keeps the type", "t[i] = n[i]; t[i] = x[i]", "n=i16[3] x=i32[3]", lambda _, x: x.astype("i2")),
    C("a difference in place", "A[i] = A[i] - pad(A[i-1], 0)", "A=f32[5]", lambda a: np.diff(a, prepend=a[:1] * 0)),
    C("a transpose in place", "A[i,j] = A[j,i]", "A=i16[3,3]", lambda a: a.T),
    C("/= takes the whole right side", "y[i] /= abs(a[i]) + 1", "y=f32[3] a=f32[3]", lambda y, a: y / (abs(a) + 1)),
    C("an interior", "u[i+1,j+1] = u[i,j+1] + u[i+2,j+1] where j < 2", "u=f64[4,4]",
      lambda u: updated(u, np.s_[1:3, 1:3], u[:2, 1:3] + u[2:, 1:3])),
    C("a row, and then a column", "u[0,j] = u[1,j]; u[i,2] = u[i,0]", "u=i32[3,3]",
      lambda u: u[[1, 1, 2]][:, [0, 1, 0]]),
    C("every other element", "u[2*i] += c[i]", "u=f32[5] c=f32[3]", lambda u, c: updated(u, np.s_[::2], u[::2] + c)),
    C("a diagonal on the left", "A[i,i] += mu", "A=c128[3,3] mu=0.5", lambda a, mu: a + mu * np.eye(3)),
    C("a range", "u[i] = u[i-1] + i where 1 <= i < 4", "u=f64[5]",
      lambda u: updated(u, np.s_[1:4], u[:3] + np.arange(1, 4))),
    C("softmax", "E[i,j] = exp(X[i,j] - max[k](X[i,k])); P[i,j] = E[i,j] / sum[k](E[i,k])", "X=f32[2,4]", softmax),
]

SPECIAL = {"X": [1, NAN, 3, NAN, 2, 5, 5, 2, -INF, -INF, -INF, -INF]}
REDUCTIONS = [
    *(C(f"{name} of {dtype}", f"y[j] = {name}[i,k](X[i,j,k])", f"X={dtype}[2,2,3]",
        lambda x, name=name: getattr(x, name)((0, 2)))
      for name in ("sum", "prod", "max", "min", "mean", "any", "all") for dtype in ("f32", "i64")),
    *(C(f"{name} of complex numbers", f"y = {name}[i](x[i])", "x=c128[3]", lambda x, name=name: getattr(x, name)())
      for name in ("sum", "prod", "mean")),
    *(C(f"{name} with NaN and ties", f"y[i] = {name}[k](X[i,k])", "X=f32[3,4]",
        lambda x, name=name: getattr(x, name)(1), SPECIAL)
      for name in ("sum", "max", "min", "mean", "argmax", "argmin")),
    *(C(f"{name} of nothing", f"y[i] = {name}[k](X[i,k])", "X=f32[2,0]", lambda x, name=name: getattr(x, name)(1))
      for name in ("sum", "prod", "mean", "any", "all")),
    *(C(f"{name} of bools", f"y[i] = {name}[k](X[i,k])", "X=bool[6,2]", lambda x, name=name: getattr(x, name)(1))
      for name in ("sum", "any", "all", "max", "mean", "argmax")),
    C("argmin of integers", "y[j] = argmin[i](X[i,j])", "X=u8[5,3]", lambda x: x.argmin(0)),
    C("logsumexp", "y[i] = logsumexp[k](X[i,k] * 100)", "X=f32[2,4]", lambda x: np.logaddexp.reduce(x * 100, 1)),
    C("logsumexp with NaN", "y[i] = logsumexp[k](X[i,k])", "X=f32[3,4]", lambda x: np.logaddexp.reduce(x, 1), SPECIAL),
    C("logsumexp of nothing", "y = logsumexp[k](x[k])", "x=f64[0]", np.logaddexp.reduce),
    C("sum and prod widen an integer type", "s = sum[k](x[k]); p = prod[k](x[k])", "x=i8[5] s p",
      lambda x: (x.sum(), x.prod())),
    C("a semiring", "C[i,j] = min[k](A[i,k] + B[k,j])", "A=f32[2,3] B=f32[3,2]",
      lambda a, b: (a[..., None] + b).min(1)),
    C("nested reductions", "y = max[i](sum[k](X[i,k]) - min[k](X[i,k]))", "X=f64[3,2]",
      lambda x: (x.sum(1) - x.min(1)).max()),
    C("a reduction of what does not vary", "y[i] = sum[k](x[i]) where k < 3", "x=f32[2]", lambda x: 3 * x),
]

IMPLICIT_SUMS = [
    C("a term is added once", "D[i,j] = A[i,k]*B[k,j] + C[i,j]", "A=f32[2,3] B=f32[3,2] C=f32[2,2]",
      lambda a, b, c: a @ b + c),
    C("two sums", "y[i] = A[i,k]*x[k] + B[i,k]*z[k]", "A=f32[2,3] x=f32[3] B=f32[2,3] z=f32[3]",
      lambda a, x, b, z: a @ x + b @ z),
    C("parentheses are one factor", "y[i] = (A[i,k] + B[i,k]) * x[k]", "A=f32[2,3] B=f32[2,3] x=f32[3]",
      lambda a, b, x: (a + b) @ x),
    C("a sum in each factor", "h[n] = tanh(x[k]*W[n,k]) * (x[k]*V[n,k])", "x=f32[3] W=f32[2,3] V=f32[2,3]",
      lambda x, w, v: np.tanh(w @ x) * (v @ x)),
    C("the sum is the divisor", "y[i] = x[i] / (x[k]*x[k])", "x=f32[3]", lambda x: x / (x @ x)),
    C("a divisor is a factor", "y = a[k] / b[k]", "a=f64[3] b=f64[3]>0", lambda a, b: (a / b).sum()),
    C("a function is a factor", "y[i] = exp(A[i,k]) * x[k]", "A=f32[2,3] x=f32[3]", lambda a, x: np.exp(a) @ x),
    C("a trace", "t = A[i,i]", "A=f32[3,3]", np.trace),
    C("a diagonal in a product", "t = A[i,i]*x[i]", "A=f32[3,3] x=f32[3]", lambda a, x: a.diagonal() @ x),
    C("a chain", "y[i] = A[i,j]*B[j,k]*x[k]", "A=f64[2,3] B=f64[3,4] x=f64[4]", lambda a, b, x: a @ b @ x),
    C("bools are an or of ands", "y[i] = A[i,k]*x[k]", "A=bool[6,3] x=bool[3]", lambda a, x: a @ x),
]

SUBSCRIPTS = [
    C("a strided convolution", "O[f,y] = I[c, 2*y + r] * W[f,c,r]", "I=f32[2,8] W=f32[2,2,3]", convolve),
    C("a constant subscript", "y[i] = A[1,i] + A[size(A,0) - 1, 0]", "A=f32[3,2]", lambda a: a[1] + a[-1, 0]),
    C("a reversal", "y[i] = x[size(x,0) - 1 - i]", "x=i32[4]", lambda x: x[::-1]),
    C("a periodic edge", "G[i] = u[(i+1) % size(u,0)] - u[i]", "u=f32[4]", lambda u: np.roll(u, -1) - u),
    C("% rounds down", "y[i] = u[(i-2) % 5] where i < 5", "u=f32[5]", lambda u: np.roll(u, 2)),
    C("// and % split an axis", "y[n] = A[n // 3, n % 3] where n < 6", "A=f32[2,3]", np.ravel),
    C("// rounds down", "y[i] = pad(x[(i-1) // 2], 9) where i < 5", "x=i32[2]",
      lambda x: np.insert(x.repeat(2), 0, 9)),
    C("size is a value", "y[i] = x[i] / size(x,0)", "x=f32[4]", lambda x: x / 4),
    C("a scalar in a subscript and a bound", "y[i] = x[n*i + 1] where i < n", "x=f32[9] n=2", lambda x, n: x[1::n][:n]),
    C("a gather", "X[t,d] = E[ids[t], d]", "E=f32[4,2] ids=i32[5]<4", lambda e, ids: e[ids]),
    C("a gather of a gather", "y[t] = x[p[q[t]]]", "x=f32[4] p=u8[3]<4 q=i64[5]<3", lambda x, p, q: x[p[q]]),
    C("a gather in a sum", "y[r] = V[r,k] * x[J[r,k]]", "V=f32[2,3] x=f32[4] J=i16[2,3]<4",
      lambda v, x, j: (v * x[j]).sum(1)),
    C("a gather inside pad", "y[t] = pad(x[ids[t]], -1)", "x=f32[3] ids=i32[4]",
      lambda x, ids: np.where((ids >= 0) & (ids < 3), x[ids % 3], -1), {"ids": [2, -1, 3, 0]}),
    C("an index is a value", "L[i,j] = select(i >= j, A[i,j], 0)", "A=f32[3,3]", np.tril),
]

EXTENTS = [
    C("where selects a prefix", "Y[i,j] = A[i,j] where i < 2, j < 1", "A=f32[3,3]", lambda a: a[:2, :1]),
    C("a shift shrinks a range", "d[i] = A[i+1] - A[i]", "A=f32[5]", np.diff),
    C("an open index takes the largest range", "y[i] = x[3*i + 1]", "x=f32[9]", lambda x: x[1::3]),
    C("ranges are found in turn", "y[i] = x[i + r] * w[r]", "x=f32[6] w=f32[3]", np.correlate),
    C("a bound output gives an extent", "y[i] = i * i", "y=i64[4]", lambda: np.arange(4) ** 2, output="y"),
    C("pad gives an extent last", "y[i] = pad(x[i+1], 7)", "x=i16[4]", lambda x: np.append(x[1:], np.int16(7))),
    C("pad never limits a range", "y[i] = z[i] + pad(x[i], 0)", "z=f32[4] x=f32[2]",
      lambda z, x: z + np.pad(x, (0, 2))),
    C("pad's fill is an expression", "y[i] = x[i] - pad(x[i-1], 2 * x[i])", "x=f32[4]",
      lambda x: np.diff(x, prepend=2 * x[:1])),
    C("a padded convolution", "y[i] = pad(x[i + r - 1], 0) * w[r] where i < 5", "x=f32[5] w=f32[3]",
      lambda x, w: np.correlate(x, w, "same")),
]

TYPING = [
    *(C("promotion", "y[i] = a[i] + b[i]", f"a={first}[2] b={second}[2]", np.add)
      for first, second in [("i8", "u8"), ("i64", "u64"), ("i16", "f16"), ("i32", "f32"), ("f64", "c64"),
                            ("bool", "u16"), ("bool", "bool")]),
    *(C("literals adapt", f"y[i] = x[i] * {text}", f"x={dtype}[2]", lambda x, number=number: x * number)
      for text, number in [("3", 3), ("0.1", 0.1), ("2i", 2j)] for dtype in ("bool", "u8", "f32", "f64", "c64")),
    *(C("scalars adapt", "y[i] = x[i] + s", f"x={dtype}[2] s={text}", lambda x, s: x + s)
      for text in ("3", "0.1", "1+2i") for dtype in ("i8", "f16", "f64")),
    C("an index is i64 beside integers", "y[i] = x[i] + i", "x=i8[3]", lambda x: x + np.arange(3)),
    C("an index adapts beside floats", "y[i] = x[i] + i", "x=f32[3]", lambda x: x + np.arange(3, dtype="f4")),
    C("numbers alone are wide, and then adapt", "y[i] = x[i] * ((1e9 + s) - 1e9)", "x=f32[2] s=3",
      lambda x, s: x * ((1e9 + s) - 1e9)),
    C("numbers alone give f64", "y[i] = i / 2 where i < 3", "", lambda: np.arange(3) / 2),
    C("all factors are promoted first", "y = a[i] * a[i] * a[i] * x[i]", "a=i8[2] x=f64[2]",
      lambda a, x: a.astype("f8") ** 3 @ x, {"a": [100, 100]}),
    C("integers wrap", "y[i] = a[i] * a[i] - abs(-a[i]) + a[i]^3", "a=i8[4]", lambda a: a * a - abs(-a) + a**3,
      {"a": [-128, 127, 100, -7]}),
    C("/ of integers", "y[i] = a[i] / b[i]", "a=i8[3] b=i8[3]>0", np.divide),
    C("functions of integers", "y[i] = sqrt(a[i])", "a=u8[3]", lambda a: np.sqrt(a, dtype="f8")),
    *(C(f"// and % of {dtype}", "q[i] = a[i] // b[i]; r[i] = a[i] % b[i]", f"a={dtype}[6] b={dtype}[6] q r", np.divmod,
        {"a": [7, -7, 7, -7, 5, -128], "b": [2, 2, -2, -2, 0, -1]}) for dtype in ("i8", "i64", "f32")),
    C("f16 computes in f32", "y[i] = x[i] + 1 + 1", "x=f16[1]", lambda x: (x.astype("f4") + 2).astype("f2"),
      {"x": [2048]}),
    C("a cast rounds", "y[i] = f16(x[i]) - x[i]", "x=f32[2]", lambda x: x.astype("f2") - x, {"x": [2049, 70000]}),
    C("casts wrap integers", "y[i] = u8(x[i])", "x=i32[3]", lambda x: x.astype("u1"), {"x": [300, -1, 5]}),
    C("casts truncate and saturate floats", "y[i] = i8(x[i])", "x=f32[5]",
      lambda x: np.nan_to_num(x).clip(-128, 127).astype("i1"), {"x": [-2.75, 300, -INF, NAN, 0.5]}),
    C("a bound output is cast", "y[i] = x[i] * 10.3", "x=f64[3] y=f16[3]", lambda x: (x * 10.3).astype("f2"),
      output="y"),
]

ANY_NUMBER: dict[str, Callable[..., Any]] = {
    "abs": np.abs, "abs2": lambda x: (x * x.conj()).real, "neg": np.negative, "sign": np.sign, "rcp": np.reciprocal,
    "conj": np.conj, "real": np.real, "imag": np.imag, "arg": np.angle, "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x), "exp": np.exp, "log": np.log, "log10": np.log10, "sin": np.sin, "cos": np.cos,
    "tan": np.tan, "asin": np.asin, "acos": np.acos, "atan": np.atan, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
    "asinh": np.asinh, "acosh": np.acosh, "atanh": np.atanh,
}
REAL: dict[str, Callable[..., Any]] = {
    "cbrt": np.cbrt, "exp2": np.exp2, "expm1": np.expm1, "log2": np.log2, "log1p": np.log1p, "ceil": np.ceil,
    "floor": np.floor, "trunc": np.trunc, "round": in_double(round_away), "rint": np.rint,
    "lround": lambda x: in_double(round_away)(x).astype("i8"),
    "llround": lambda x: in_double(round_away)(x).astype("i8"),
    "erf": in_double(math.erf), "erfc": in_double(math.erfc), "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)), "gelu": in_double(lambda x: x * (1 + math.erf(x / 2**0.5)) / 2),
    "swish": lambda x: x / (1 + np.exp(-x)), "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "softplus": lambda x: np.logaddexp(x, 0), "softsign": lambda x: x / (1 + abs(x)),
}
BINARY: dict[str, Callable[..., Any]] = {
    "complex": lambda a, b: a + 1j * b, "min": np.minimum, "max": np.maximum, "copysign": np.copysign, "pow": np.pow,
    "hypot": np.hypot, "atan2": np.atan2, "fmod": np.fmod, "remainder": lambda a, b: a - b * np.rint(a / b),
}
REALS = {"x": [-2.5, -0.5, 0.25, 1.5, 2.5]}
FUNCTIONS = [
    *(C(name, f"y[i] = {name}(x[i])", "x=f32[5]", numpy, REALS) for name, numpy in (ANY_NUMBER | REAL).items()),
    *(C(f"complex {name}", f"y[i] = {name}(x[i])", "x=c64[3]", numpy) for name, numpy in ANY_NUMBER.items()),
    *(C(name, f"y[i] = {name}(x[i], z[i])", "x=f32[5] z=f32[5]", numpy, REALS | {"z": [2, -0.75, -1, 1, 0.5]})
      for name, numpy in BINARY.items()),
    *(C(name, f"y[i] = {name}(x[i])", "x=f32[3]", getattr(np, name), {"x": [1, -INF, NAN]})
      for name in ("isnan", "isinf", "isfinite")),
    C("complex / and pow", "q[i] = a[i] / b[i]; p[i] = a[i]^b[i]", "a=c64[3] b=c64[3] q p", lambda a, b: (a / b, a**b)),
    C("branch cuts", "y[i] = sqrt(x[i])", "x=c128[2]", np.sqrt, {"x": [complex(-4, 0.0), complex(-4, -0.0)]}),
    C("no early overflow", "y[i] = x[i] / x[i] * abs(x[i])", "x=c64[1]", lambda x: abs(x) + 0j, {"x": [1e30 + 1e30j]}),
    C("fma", "y[i] = fma(a[i], b[i], 2)", "a=f64[3] b=f64[3]", lambda a, b: a * b + 2),
    C("NaN propagates", "a[i] = clamp(x[i], -1, 1); b[i] = min(0, x[i]); c[i] = relu(x[i])", "x=f32[4] a b c",
      lambda x: (x.clip(-1, 1), np.minimum(0, x), np.maximum(x, 0)), {"x": [-2, 0.5, 3, NAN]}),
]
# fmt: on

PROGRAM_CASES = FORM + STATEMENTS + REDUCTIONS + IMPLICIT_SUMS + SUBSCRIPTS + EXTENTS + TYPING + FUNCTIONS
