"""The derivatives of statements, against finite differences and against values that are known."""

# ruff: noqa: SIM905 (a list would take a line for each name)

import math
import os
import random

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import ricci

ROWS, COLUMNS = 3, 10

# Each makes T[i,j] from P[i,j], and may read Q[i,j] and the inputs. All keep the size of their values moderate.
ANY_FORMS = [
    "T[i,j] = sin(P[i,j]) * Q[i,j] + w[j]",
    "T[i,j] = P[i,k] * M[k,j] / 3",
    "T[i,j] = P[i,k] * M[k,l] * M[j,l] * w[j] / 9",
    "T[i,j] = conj(P[i,j]) * abs(Q[i,j]) + real(P[i,j]) - imag(Q[i,j]) * abs2(w[j])",
    "T[i,j] = P[i,j] * M[j,j] + M[k,k]",
    "T[i,j] = pad(P[i,j+r-1], Q[i,j]) * w[r] where r < 3",
    "T[i,j] = pad(P[l,j-2*r+1], 0) * M[i+3*l,r] / 3 where i < 3, j < 10, r < 3",
    "T[i,j] = P[i,(j+3)%10] - Q[2-i,9-j] * P[i,j//3] + pad(P[i,2*j], 1) where i < 3, j < 10",
    "T[i,j] = P[i,ids[j]] * pad(Q[i,ids[j]+2], 0)",
    "T[i,j] = Q[i,j]; T[i,ids[j]] += P[i,j] * w[j]",
    "T[i,j] = Q[i,j]; T[i,ids[j]] *= 1 + P[i,j] / 4",
    "T[i,j] = P[i,j]; T[0,j] = T[1,j] * w[j]; T[i,2*j] += Q[i,j] where j < 5; T[i,i] = 1 where i < 3",
    "T[i,j] = P[i,j]; T[i,j] *= cos(T[i,j]); T[i,j] -= Q[i,j]",
    "T[i,j] = sum[k where k < j && j - k <= 2](P[i,k] * M[j,k])",
    "T[i,j] = sum[k where p[j] <= k && k < p[j+1]](P[i,k] * w[j])",
    "T[i,j] = mean[k where k >= j](P[i,k]) + Q[i,j]",
    "T[i,j] = sum[k where ids[k] == j](sum[l](P[l,k] * Q[l,j])) * Q[i,j]",
    "T[i,j] = cumsum[j](P[i,j] * w[j]) / 3 + cumprod[j](1 + Q[i,j] / 5)",
    "T[i,j] = scan[j](sin(P[i,j]) / 2, Q[i,j]) + scan[i](0.5, P[i,j])",
    "T[i,j] = Q[i,j] * prod[k,l](1 + P[k,l] / 9) - mean[m](P[i,m])",
    "T[...,j] = select(real(P[...,j]) > 0, sqrt(P[...,j] + 1), Q[...,j])",
]
REAL_FORMS = [
    "T[i,j] = exp(P[i,j] - max[k](P[i,k])) + min[l](Q[l,j] * w[j])",
    "T[i,j] = P[i,j] - logsumexp[k](P[i,k] * Q[i,k])",
    "T[i,j] = max(logsumexp[k where ids[k] == j](P[i,k]), Q[i,j] - 9) / 4",
    "T[i,j] = cummax[j](P[i,j]) * cummin[i](Q[i,j]) + max[k where k >= j](Q[i,k])",
    "T[i,j] = max[k where abs(k - j) <= 1](sum[l](P[l,k] * Q[l,j])) * Q[i,j]",
    "b[i] = argmax[k](P[i,k]); T[i,j] = Q[i,b[i]] * P[i,j]",
]

COMPLEX_FUNCTIONS = "rcp sqrt rsqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh atanh".split()
COMPLEX_FUNCTIONS += "abs abs2 sign conj real imag arg neg".split()
REAL_FUNCTIONS = "cbrt exp2 expm1 log2 log1p erf erfc relu sigmoid gelu swish mish softplus softsign floor".split()
ANY_CALLS = [*(f"{name}(X)" for name in COMPLEX_FUNCTIONS), "acosh(X + 2)", "X^Y", "X^3", "X / Y", "fma(X, Y, X)"]
REAL_CALLS = [
    *(f"{name}(X - 0.1)" for name in REAL_FUNCTIONS),
    *(f"{name}(X, Y - 0.5)" for name in "min max copysign hypot atan2 fmod remainder complex".split()),
    "X % Y + X // Y",
    "clamp(X, Y - 0.3, 1 - Y)",
]


def normal(seed, dtype, *shape):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed)).mul_(0.5).requires_grad_()


def check_derivatives(function, inputs):
    assert gradcheck(function, inputs, fast_mode=True, check_forward_ad=True)
    assert gradgradcheck(function, inputs, fast_mode=True, check_fwd_over_rev=True)


def check_chain(forms, dtype, seed):
    """Each form reads the result before it, and any earlier one."""
    choose = random.Random(seed).choice
    lines = [
        form.replace("T", f"R{step + 1}").replace("P", f"R{step}").replace("Q", f"R{choose(range(step + 1))}")
        for step, form in enumerate(forms)
    ]
    text = "\n".join(["R0[i,j] = X[i,j]", *lines])
    shapes = {"X": (ROWS, COLUMNS), "M": (COLUMNS, COLUMNS), "w": (COLUMNS,)}
    floats = {name: normal(seed + len(shape), dtype, *shape) for name, shape in shapes.items() if f"{name}[" in text}
    positions = {"ids": [4, 0, 4, 9, 2, 4, 7, 7, 0, 3], "p": [0, 2, 2, 3, 7, 7, 8, 1, 4, 10, 12]}
    fixed = {
        name: torch.tensor(values) for name, values in positions.items() if f" {name}[" in text or f",{name}[" in text
    }
    check_derivatives(
        lambda *values: ricci.run(text, dict(zip(floats, values, strict=True)), fixed), [*floats.values()]
    )


@pytest.mark.parametrize("seed", range(9 * int(os.environ.get("RICCI_TEST_ROUNDS", "1"))))
def test_random_programs(seed):
    """Each nine seeds have every form once in real numbers, and as many as may be in complex ones."""
    forms = random.Random(seed // 9).sample(ANY_FORMS + REAL_FORMS, len(ANY_FORMS + REAL_FORMS))[seed % 9 :: 9]
    check_chain(forms, torch.float64, seed)
    if forms := [form for form in forms if form in ANY_FORMS]:
        check_chain(forms, torch.complex128, seed)


@pytest.mark.parametrize(("calls", "dtype"), [(ANY_CALLS + REAL_CALLS, torch.float64), (ANY_CALLS, torch.complex128)])
def test_every_function(calls, dtype):
    terms = [call.replace("X", f"x[{n},i]").replace("Y", f"y[{n},i]") for n, call in enumerate(calls)]
    x, y = (normal(seed, dtype, len(calls), 4).detach().mul(0.2).add(0.5).requires_grad_() for seed in (1, 2))
    text = f"z[i] = {' + '.join(terms)}"
    assert gradcheck(lambda x, y: ricci.run(text, x=x, y=y), [x, y], check_forward_ad=True)
    assert gradgradcheck(lambda x, y: ricci.run(text, x=x, y=y), [x, y], fast_mode=True)


def gradient(text, values, **others):
    x = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(ricci.run(text, x=x, **others).sum(), x)[0].tolist()


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("y[i] = select(x[i] > 0, sqrt(x[i]), x[i])", [4, -1, 0], [0.25, 1, 1]),
        ("r[i] = log(x[i]); y[i] = select(x[i] > 0, r[i] * r[i], 0)", [1, 0, -1], [0, 0, 0]),
        ("r[i] = sqrt(x[i]); y = sum[k where x[k] > 0](r[k])", [4, -1, 0], [0.25, 0, 0]),
        ("y = prod[k](x[k])", [2, 0, 3], [0, 6, 0]),
        ("y = prod[k](x[k])", [0, 0, 3], [0, 0, 0]),
        ("y = prod[k where x[k] < 5](x[k])", [2, 0, 3, 7], [0, 6, 0, 0]),
        ("y[t] = cumprod[t](x[t])", [2, 0, 3], [1, 8, 0]),
        ("y = max[k](x[k])", [3, 1, 3], [0.5, 0, 0.5]),
        ("y[t] = cummax[t](x[t])", [3, 1, 3, 4], [2.5, 0, 0.5, 1]),
        ("y = min(x[0], x[1])", [2, 2], [0.5, 0.5]),
        ("y[i] = x[i]^2 + abs(x[i])", [0], [0]),
    ],
)
def test_gradients_where_differences_cannot_tell(text, values, expected):
    assert gradient(text, values) == expected


def test_a_row_that_is_not_selected_may_hold_anything():
    rows = torch.tensor([[1, 2], [math.nan, math.inf]], dtype=torch.float64)
    text = "y[i,j] = select(i < 1, A[i,k] * x[k,j], 0)"
    assert gradient(text, [[1, 1], [1, 1]], A=rows) == [[1, 1], [2, 2]]


def test_the_second_derivatives_of_a_product_at_zeros():
    x = torch.tensor([0, 0, 3], dtype=torch.float64)
    for text in ("y = prod[k](x[k])", "y = prod[k where k != 7](x[k])"):
        hessian = torch.func.hessian(lambda x, text=text: ricci.run(text, x=x))(x)
        assert hessian.tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]


def test_a_written_tensor_passes_its_gradient_on():
    def update(u, f):
        u = u.clone()
        ricci.run("u[i] = u[i-1] * u[i+1] + f[i] where 1 <= i < 5", u=u, f=f)
        return u

    check_derivatives(update, [normal(0, torch.float64, 6), normal(1, torch.float64, 6)])


def test_statements_take_derivatives_themselves():
    x = normal(0, torch.float64, 5).detach()
    text = "E = sum[i](x[i]^4); F = grad[x](E); H = jvp[F](x, v)"
    force, curvature = ricci.run(text, x=x, v=torch.ones_like(x), results=["F", "H"])
    torch.testing.assert_close((force, curvature), (4 * x**3, 12 * x**2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = sum[i](x[i] * n[i] * s); g = grad[n](y)", "n is i64, and only floating and complex values have"),
        ("y = argmax[i](x[i] * n[i] * s); g = grad[x](y)", "y is i64"),
        ("y = sum[i](x[i] * n[i] * s); g = grad[s](y)", "s is a plain number"),
        ("y = sum[i](x[i] * n[i] * s); g = grad[x](y, x)", r"y has the shape \[\], but x has \[3\]"),
        ("y = sum[i](x[i] * n[i] * s); g, h = grad[x](y)", "grad is written as in"),
        ("y = s * n[i] * grad[x](x)", "in a statement of its own"),
    ],
)
def test_what_has_no_derivative_is_named(text, message):
    with pytest.raises(ricci.Error, match=message):
        ricci.run(text, x=torch.ones(3), n=torch.arange(3), s=2.0)


@pytest.mark.parametrize(
    ("stride", "dilation", "padding"),
    [(1, 1, 0), (1, 1, 1), (1, 2, 2), (2, 1, 0), (2, 1, 1), (2, 2, 1), (3, 1, 0), (4, 1, 2)],
)
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_the_gradients_of_a_convolution_are_those_of_pytorch(stride, dilation, padding, dtype):
    x, w = normal(0, dtype, 2, 3, 11, 12), normal(1, dtype, 9, 3, 3, 2)
    expected = torch.nn.functional.conv2d(x, w, None, stride, padding, dilation)
    image = f"X[n,c,{stride}*y+{dilation}*r-{padding},{stride}*x+{dilation}*s-{padding}]"
    text = f"Y[n,o,y,x] = {f'pad({image}, 0)' if padding else image} * W[o,c,r,s]"
    actual = ricci.run(f"{text} where y < {expected.shape[2]}, x < {expected.shape[3]}", X=x, W=w)
    seed = normal(2, dtype, *expected.shape)
    torch.testing.assert_close(torch.autograd.grad(actual, (x, w), seed), torch.autograd.grad(expected, (x, w), seed))


@pytest.mark.parametrize(("mask", "unused"), [("t <= q", []), ("t < q", [5]), ("t <= q && t != 2", [2])])
def test_a_key_that_a_mask_never_lets_through_may_be_nan(mask, unused):
    queries, keys = normal(0, torch.float64, 6, 4), normal(1, torch.float64, 6, 4).detach()
    text = f"S[q,t] = Q[q,d] * K[t,d]; y[q] = sum[t](select({mask}, sin(S[q,t]), 0)); g = grad[Q](y)"
    expected = ricci.run(text, Q=queries.detach(), K=keys)
    keys[unused] = math.nan
    torch.testing.assert_close(ricci.run(text, Q=queries.detach(), K=keys), expected)
    plan = ricci.compile(text, Q=queries, K=keys)
    assert ("isfinite" in plan.explain()) == bool(unused)
