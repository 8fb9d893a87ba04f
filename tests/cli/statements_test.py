"""The commands run, explain and emit, with index statements."""

import json

import numpy as np
import pytest
from program import Program, needs_cpu, needs_cuda

X = np.array([[1, 2, 6], [0, 4, 8]], "f4")
CENTRE = "m[i]=mean[k](X[i,k]);C[i,j]=X[i,j]-m[i]"
MEANS = X.mean(axis=1)
CENTRED = X - MEANS[:, None]


@pytest.fixture(autouse=True)
def matrix(ricci: Program) -> None:
    ricci.save("x.npy", X)


def test_the_last_statement_is_printed_and_no_file_changes(ricci: Program) -> None:
    before = ricci.files()
    assert json.loads(ricci.prints("run", CENTRE, "X=x.npy")) == CENTRED.tolist()
    assert json.loads(ricci.prints("run", "X[i,j] *= 2", "X=x.npy")) == (2 * X).tolist()
    assert json.loads(ricci.prints("run", "s[i] = i^2 where i < 3")) == [0, 1, 4]
    assert ricci.files() == before


def test_several_outputs(ricci: Program) -> None:
    ricci.call("run", CENTRE, "-o", "m=m.npy", "X=x.npy", "-o", "x.npy", "-o", "C=again.npy")
    for name, expected in [("m.npy", MEANS), ("x.npy", CENTRED), ("again.npy", CENTRED)]:
        np.testing.assert_array_equal(np.load(ricci.folder / name), expected, strict=True)


@pytest.mark.parametrize("code", ["i2", "f4"])
@pytest.mark.parametrize(("text", "number"), [("-3", -3), ("0.5", 0.5), ("1-2i", 1 - 2j), ("true", True)])
def test_a_number_adapts_as_in_numpy(ricci: Program, code: str, text: str, number: complex) -> None:
    array = np.array([0, 1, 2], code)
    result = ricci.computes("y[i] = λ * v[i]", "v=" + ricci.save("v=1.npy", array), f"λ={text}")
    np.testing.assert_array_equal(result, number * array, strict=True)


def test_a_spec_gives_an_output_its_type_and_extents(ricci: Program) -> None:
    result = ricci.computes("I[i,j] = i == j", "I=f16[2,3]")
    np.testing.assert_array_equal(result, np.eye(2, 3, dtype="f2"), strict=True)


def test_statements_in_a_file(ricci: Program) -> None:
    text = "\ufeff\r\n# Centres each row.\r\nm[i] = mean[k](X[i,k])\r\n\tC[i,j] = X[i,j] -\r\n  m[i]"
    np.testing.assert_array_equal(ricci.computes("@" + ricci.write("centre.txt", text), "X=x.npy"), CENTRED)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run CENTRE", "^"),
        ("run CENTRE x.npy", "has no name"),
        ("run CENTRE X= x.npy", "has no value"),
        ("run CENTRE X=absent.npy", "absent.npy"),
        ("run CENTRE X=f32[2,3]", "has no values"),
        ("run CENTRE X=x.npy Y=x.npy", "does not use it"),
        ("run CENTRE X=x.npy X=x.npy", "twice"),
        ("run CENTRE X=x.npy m=1", "bind m to a tensor"),
        ("run CENTRE X=x.npy -o D=d.npy", "assign only m, C"),
        ("run CENTRE X=x.npy -o m", "-o m=m.npy"),
        ("run CENTRE X=x.npy -o x.npy -o m=", "cannot write ''"),
        ("run CENTRE X=x.npy -o x.npy -o m=absent/m.npy", "No such file"),
        ("run CENTRE X=x.npy -o x.npy -o m=.", "Is a directory"),
        ("run CENTRE X=x.npy -o c.npy -o m=./c.npy", "saved there too"),
        ("run y=n n=18446744073709551615", "does not fit 64 bits"),
        ("run p[i]=i+1;y[i]=X[p[i],0] X=x.npy p=i64[2] -o y.npy", "X"),
        ("explain CENTRE f32[2,3]", "has no name"),
        ("explain CENTRE X=f32[2,3] -o D", "assign only m, C"),
        ("explain ij f32[2,3] -o D", "one result"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(ricci: Program, line: str, cause: str) -> None:
    assert cause in ricci.refuses(*line.replace("CENTRE", CENTRE).split())


@pytest.mark.parametrize("target", [pytest.param("cpu", marks=needs_cpu), pytest.param("sm_90a", marks=needs_cuda)])
def test_explain_and_emit(ricci: Program, target: str) -> None:
    problem = ["T[i] = a * X[i + n]; Y[i] = relu(T[i])", "X=f32[64]", "a=2.5", "n=4", "--target", target]
    report = json.loads(ricci.prints("explain", *problem, "--json"))
    assert (report["input_names"], report["output_names"], report["outputs"]) == (["X"], ["Y"], ["f32[60]"])
    assert report["scalars"] == [{"name": "a", "kind": "real"}, {"name": "n", "kind": "integer", "value": 4}]
    assert len(report["kernels"]) == 1
    text = ricci.prints("explain", *problem, "-o", "Y", "-o", "T")
    assert text.startswith(f"X=f32[64], a=real, n=4 -> Y=f32[60], T=f32[60] on {target}\n")
    assert "relu" in ricci.prints("emit", *problem, "--stage", "ir")
