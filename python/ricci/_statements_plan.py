"""The plan of index statements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ricci import _native
from ricci._bindings import Numbers, names_in, read_results, sort_bindings, sort_numbers
from ricci._dispatch import compiling_graphs, library_of
from ricci._errors import ArgumentError
from ricci._fit import Planned, check_arrays, fit_number
from ricci._options import Options, one_shot_options, to_native
from ricci._plan import Plan
from ricci._specs import Aliases, arrays_among, describe, find_aliases, place
from ricci._statements import run_watched

# The name and the spec of each number that keeps its type.
_Variant: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class _Request:
    """The arguments of `compile`, with specs for arrays. `numbers` has a plain one for every name, typed or not."""

    program: str
    specs: list[tuple[str, str]]
    numbers: Numbers
    results: list[str] | None
    aliases: Aliases
    options: Options

    def compile(self, variant: _Variant) -> _native.Plan:
        plain = [(name, number) for name, number in self.numbers if name not in dict(variant)]
        wanted = read_results(self.program, self.results)
        specs = [*self.specs, *variant]
        return _native.compile_statements(self.program, specs, plain, wanted, self.aliases, to_native(self.options))


class StatementsPlan(Plan):
    """It gives what `run` gives. So a call whose numbers keep other types needs another variant."""

    def __init__(self, request: _Request, variant: _Variant) -> None:
        super().__init__(request.compile(variant), request.options)
        self._request = request
        self._variant = variant
        self._plans = {variant: self._plan}
        self._inputs = [name for name in self.input_names if name not in dict(variant)]
        self._constants = {name: spec for name, spec in request.numbers if isinstance(spec, str)}
        arrays = [*zip(self.input_names, self.inputs, strict=True), *zip(self.output_names, self.outputs, strict=True)]
        self._planned = {
            name: Planned.of(name, spec) for name, spec in arrays if name not in self._constants | dict(variant)
        }
        self._fixed = tuple(names_in(request.program).fixed)
        self._wanted = read_results(request.program, request.results)
        self._watched_options = one_shot_options(request.options, self.inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._request, self._variant)

    def __call__(self, /, *bindings: Any, **names: Any) -> Any:
        request = self._request
        arrays, numbers = sort_bindings(bindings, names)
        for name in arrays.keys() - self._planned.keys():
            raise ArgumentError(f"the plan has no array {name}")
        for name in self._inputs:
            if name not in arrays and name not in self._constants:
                raise ArgumentError(f"the plan needs an array for {name}")
        numbers = self._without_constants(numbers)
        if graphs := compiling_graphs():
            fitted = dict(self._fit(arrays, numbers))
            return graphs.run(request.program, [arrays], fitted, request.results, self._watched_options)
        library = library_of(arrays.values())
        numbers, typed = sort_numbers(request.program, numbers, library, arrays.values())
        variant = _variant_of(typed) if typed else ()
        plan = self._plans.get(variant) or self._add(variant)
        given = arrays | typed | self._constants
        inputs = [given[name] for name in (plan.input_names if variant else self._inputs)]
        outputs = [arrays.get(name) for name in self.output_names]
        made = library.unless_watched(arrays.values(), _native.run_plan, plan, inputs, outputs, numbers, self._options)
        if made is None:
            results = run_watched(
                library,
                request.program,
                arrays | typed,
                self._fit(arrays, numbers),
                self._wanted,
                self._watched_options,
            )
        else:
            results = [
                arrays[name]
                if name in arrays
                else library.finish(made[self.output_names.index(name)], arrays.values(), request.program)
                for name in self._wanted
            ]
        return results[0] if request.results is None else tuple(results)

    def _fit(self, arrays: dict[str, Any], numbers: Numbers) -> Numbers:
        check_arrays([(self._planned[name], array) for name, array in arrays.items()])
        planned = dict(self._request.numbers)
        return [
            (name, fit_number(name, number, planned.get(name, number), name in self._fixed)) for name, number in numbers
        ] + list(self._constants.items())

    def _without_constants(self, numbers: Numbers) -> Numbers:
        """A call need not give the plan's constants again, and cannot change them."""
        for name, number in numbers:
            if (isinstance(number, str) or name in self._constants) and self._constants.get(name) != number:
                raise ArgumentError(f"{name} is not a constant that the plan was compiled for")
        return [(name, number) for name, number in numbers if name not in self._constants]

    def _add(self, variant: _Variant) -> _native.Plan:
        for name in dict(variant).keys() - dict(self._request.numbers).keys():
            raise ArgumentError(f"the plan has no number {name}")
        return self._plans.setdefault(variant, self._request.compile(variant))


def _variant_of(typed: dict[str, Any]) -> _Variant:
    return tuple((name, describe(typed[name]).spec) for name in sorted(typed))


def compile_statements(
    program: str,
    bindings: Sequence[Any],
    options: Options | None,
    /,
    results: Sequence[str] | None = None,
    **names: Any,
) -> Plan:
    arrays, numbers = sort_bindings(bindings, names)
    plain, typed = sort_numbers(program, numbers, library_of(arrays_among(arrays.values())), arrays.values())
    described = {name: describe(array) for name, array in arrays.items()}
    roles = names_in(program)
    inputs = [item for name, item in described.items() if name in roles.read or name not in roles.assigned]
    outputs = [item for name, item in described.items() if name in roles.assigned]
    request = _Request(
        program=program,
        specs=[(name, item.spec) for name, item in described.items()],
        numbers=plain + [(name, _zero_like(number)) for name, number in numbers if name in typed],
        results=None if results is None else read_results(program, results),
        aliases=find_aliases(outputs, inputs),
        options=place(options, described.values()),
    )
    return StatementsPlan(request, _variant_of(typed))


def _zero_like(number: Any) -> Any:
    """A plain number of the same kind."""
    return 0 if isinstance(number, int) else type(number.item())()
