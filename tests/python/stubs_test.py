import ast
from pathlib import Path

import pytest

from ricci import _native


def outline(nodes):
    """The public names of a stub, each with its members or its number of parameters."""
    names = {}
    for node in nodes:
        match node:
            case ast.ClassDef(name=name, body=body):
                names[name] = outline(body)
            case ast.FunctionDef(name=name, args=parameters):
                names[name] = len(parameters.posonlyargs + parameters.args)
            case ast.Assign(targets=[ast.Name(id=name)]):
                names[name] = None
    return {name: content for name, content in names.items() if not name.startswith("_")}


def test_the_stubs_match_the_native_module():
    generator = pytest.importorskip("nanobind.stubgen").StubGen(_native)
    generator.put(_native)
    written = Path(_native.__file__).with_name("_native.pyi").read_text()
    assert outline(ast.parse(written).body) == outline(ast.parse(generator.get()).body)
