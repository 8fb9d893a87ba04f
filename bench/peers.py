"""Checks and times PyTorch, cuTENSOR, NumPy and TBLIS on a suite, by the rules of `ricci bench`."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from cases import ARITHMETICS, H100_NAME, H100_RATES, Case, floor_us, parse_rates, read_suite
from compare import report
from comparison import compare
from tables import Row, read_table

# PyTorch is imported late, so that help and mistakes in the arguments need neither it nor its seconds of loading.
if TYPE_CHECKING:
    import torch
    from trials import Method, Trial

    # For each column of the table, the named methods that it is the best of in a case. A name is timed only once.
    Columns = dict[str, Callable[[Case], dict[str, Method]]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a tab-separated file with the columns name, expr and sizes")
    parser.add_argument("--dtype", choices=ARITHMETICS, help="the operands' type (default: the suite's, or else f32)")
    parser.add_argument("--filter", default="", help="run only the cases whose name holds this text")
    parser.add_argument("--device", default="auto", metavar="auto|cpu|cuda[:N]")
    parser.add_argument("--out", type=Path, metavar="FILE.tsv", help="also write the table to a file, for compare.py")
    parser.add_argument("--rates", type=parse_rates, default={}, help="for the floor: memory=3020,f32=137")
    parser.add_argument("--ricci", metavar="PROGRAM", help="also run this build of `ricci bench`, and compare")
    parser.add_argument("--torch-compile", action="store_true", help="also time torch.compile")
    parser.add_argument("--cutensor", metavar="LIBRARY", help="also time cuTENSOR, from this libcutensor.so.2")
    parser.add_argument("--cutensor-jit", action="store_true", help="try its JIT too, which takes seconds a case")
    arguments = parser.parse_args()
    if arguments.cutensor_jit and not arguments.cutensor:
        parser.error("--cutensor-jit needs --cutensor")
    if arguments.out and arguments.out.resolve() == arguments.suite.resolve():
        parser.error("--out would replace the suite")
    return arguments


def choose_device(name: str) -> torch.device:
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    name = {"auto": [*gpus, "cpu"][0], "cuda": "cuda:0"}.get(name, name)
    if name not in ["cpu", *gpus]:
        raise ValueError(f"PyTorch has no device '{name}' here, only {', '.join(['cpu', *gpus])}")
    return torch.device(name)


def choose_peers(arguments: argparse.Namespace, device: torch.device) -> tuple[Columns, list[str]]:
    """The columns, and the libraries with their versions."""
    import eager_programs
    import torch
    import torch_peer
    from cutensor_library import Library
    from cutensor_peer import Variant, other_variants

    def offer(name: str, einsum: Method, program: Method | None = None) -> Callable[[Case], dict[str, Method]]:
        return lambda case: {name: method} if (method := program if case.is_program else einsum) else {}

    columns: Columns = {"torch_us": offer("PyTorch", torch_peer.eager, eager_programs.in_torch)}
    versions = [f"PyTorch {torch.__version__}"]
    if device.type == "cpu":
        import cpu_peers

        cpu_peers.keep_freed_memory()
        columns["numpy_us"] = offer("NumPy", cpu_peers.numpy_einsum, eager_programs.in_numpy)
        columns["tblis_us"] = offer("TBLIS", cpu_peers.tblis)
        versions += [f"NumPy {version('numpy')}", f"pytblis {version('pytblis')}"]
    if arguments.torch_compile:
        columns["torch_compile_us"] = offer("torch.compile", torch_peer.compiled)
    if arguments.cutensor:
        if device.type != "cuda":
            raise ValueError("cuTENSOR runs only on a GPU")
        library = Library(arguments.cutensor)
        default = Variant(library)
        columns["cutensor_default_us"] = offer(str(default), default)
        columns["cutensor_best_us"] = lambda case: {
            str(variant): variant
            for variant in (
                [] if case.is_program else [default, *other_variants(library, case, arguments.cutensor_jit)]
            )
        }
        versions.append(f"cuTENSOR {library.version()}")
    return columns, versions


def report_failure(case: Case, culprit: str, error: Exception) -> None:
    reason = str(error).partition("\n")[0]
    print(f"{case.name}: {culprit} failed: {reason}", file=sys.stderr)


def time_methods(trial: Trial, methods: dict[str, Method]) -> dict[str, float]:
    """Those that fail are reported, and left out."""
    times = {}
    for name, method in methods.items():
        try:
            times[name] = trial.microseconds(method)
        except (RuntimeError, TypeError, ValueError) as error:
            report_failure(trial.case, name, error)
    return times


def time_case(case: Case, columns: Columns, device: torch.device) -> list[float | None]:
    """The best time of all, and then that of each column."""
    from eager_programs import in_torch
    from trials import Trial

    offers = [offer(case) for offer in columns.values()]
    methods = {name: method for offer in offers for name, method in offer.items()}
    try:
        times = time_methods(Trial(case, device, in_torch if case.is_program else None), methods)
    except RuntimeError as error:
        report_failure(case, "making the operands and the reference", error)
        times = {}
    return [min((times[name] for name in names if name in times), default=None) for names in [methods, *offers]]


def write_row(file: TextIO, *cells: str) -> None:
    for destination in (sys.stdout, file):
        print(*cells, sep="\t", file=destination, flush=True)


def run_ricci(arguments: argparse.Namespace, device: torch.device) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "results.tsv")
        command = [arguments.ricci, "bench", arguments.suite, "--device", str(device), "--out", out]
        command += ["--filter", arguments.filter] + (["--dtype", arguments.dtype] if arguments.dtype else [])
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
            raise RuntimeError(f"{arguments.ricci} failed")
        return read_table(out)


def run(arguments: argparse.Namespace) -> bool:
    """Whether some peer got each case right."""
    cases = read_suite(arguments.suite, arguments.dtype, arguments.filter)
    # Every library reads its variable as it loads.
    threads = os.environ.get("OMP_NUM_THREADS") or str(len(os.sched_getaffinity(0)))
    os.environ.update({f"{name}_NUM_THREADS": threads for name in ("OMP", "OPENBLAS", "MKL", "TBLIS")})

    import torch
    from trials import working_on

    device = choose_device(arguments.device)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{torch.get_num_threads()} CPU threads"
    rates = (H100_RATES if name == H100_NAME else {}) | arguments.rates
    header = ["suite", "name", "dtype", "floor_us", "best_us"]
    rows: list[Row] = []
    with working_on(device):
        columns, versions = choose_peers(arguments, device)
        ours = run_ricci(arguments, device) if arguments.ricci else []
        with Path(arguments.out or os.devnull).open("w", encoding="utf-8") as file:
            write_row(file, f"# Times in microseconds on {name}: {', '.join(versions)}.")
            write_row(file, *header, *columns)
            for case in cases:
                times = [floor_us(case, rates), *time_case(case, columns, device)]
                cells = [
                    arguments.suite.stem,
                    case.name,
                    case.dtype,
                    *("" if us is None else f"{us:.6g}" for us in times),
                ]
                write_row(file, *cells)
                rows.append(dict(zip(header, cells, strict=False)))
    if ours:
        print(report(compare(arguments.suite.stem, ours, rows)))
    return all(row["best_us"] for row in rows)


def main() -> int:
    try:
        return 0 if run(parse_arguments()) else 1
    except ModuleNotFoundError as error:
        print(f"error: this needs the Python package {error.name}", file=sys.stderr)
    except (OSError, RuntimeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
