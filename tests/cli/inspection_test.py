"""What explain, emit, the log and the dump show of a plan."""

import html.parser
import json
import re
import shutil
import subprocess

import pytest
from program import Program, needs_cpu, needs_cuda

LAYER = ["H[m,n] = relu(X[k,m,l] * W[n,k,l] + b[n])", "X=f32[16,512,16]", "W=f32[384,16,16]", "b=f32[384]"]


@needs_cuda
def test_explain_has_each_kernels_figures(ricci: Program) -> None:
    arguments = ["explain", *LAYER, "--target", "sm_80"]
    report = json.loads(ricci.prints(*arguments, "--json"))
    (step,) = report["steps"]
    assert step["elided"] == ["the permutation of X"]
    assert any(reason.startswith("gemm: ") for reason in step["declined"])
    kernel = report["kernels"][0]
    assert 16 <= kernel["registers"] <= 255
    assert min(kernel[key] for key in ["flops", "bytes", "predicted_seconds", "shared_bytes", "threads"]) > 0
    for form in [[], ["--dot"]]:
        text = ricci.prints(*arguments, *form)
        assert f"registers: {kernel['registers']}" in text
        assert kernel["schedule"] in text
        assert "declined gemm" in text


@needs_cuda
@pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not on the path")
def test_nvcc_compiles_what_is_emitted(ricci: Program) -> None:
    # The two products are those of machine_code_test.py, which finds them in the cache.
    problems = {
        "reduce": ["ij,j->i", "bf16[90,80000]", "f16[80000]"],
        "packed": ["ik,kj->ij", "f32[8000,8000]", "f32[8000,8000]"],
        "mapped": ["ik,kj->ij", "bf16[4096,4096]", "bf16[4096,4096]"],
        "statements": ["y[i] = alpha * asin(z[ids[i]])", "z=c64[900]", "ids=i32[9]", "alpha=1.5"],
        "dynamic": ["ij,jk,kl->il", "f64[?,?]", "f64[?,40]", "f64[40,?%2]"],
    }
    # nvcc is slow to start, so they are one file, each with namespaces of its own.
    source = ""
    for name, problem in problems.items():
        emitted = ricci.prints("emit", *problem, "--target", "sm_90a", "--stage", "cuda")
        assert "<<<blocks, threads, shared_bytes, stream>>>" in emitted
        source += re.sub(r"\bkernel(?=\d)", name, emitted)
    assert "a CUtensorMap" in source
    ricci.write("kernel.cu", source)
    command = next(line for line in source.splitlines() if line.startswith("//   nvcc")).split()[1:]
    assert "-fmad=false" in command
    subprocess.run(command, cwd=ricci.folder, check=True)


@needs_cuda
def test_kernels_have_line_information(ricci: Program) -> None:
    assert b".debug_line" in ricci.call("emit", "ij->i", "f32[9,9]", "--target", "sm_80", "--stage", "cubin").stdout


@needs_cpu
def test_the_log_says_where_each_plan_came_from(ricci: Program) -> None:
    arguments = ["explain", "ij->j", "f32[7,5]", "--target", "cpu"]
    ricci.environment |= {"RICCI_CACHE_DIR": "cold", "RICCI_LOG": "1"}
    assert ricci.call(*arguments).stderr.startswith(b"ricci: compiled plan for cpu in ")
    ricci.environment["RICCI_LOG"] = "2"
    done = ricci.call(*arguments)
    assert done.stderr.startswith(b"ricci: loaded cached plan")
    assert done.stdout in done.stderr
    ricci.environment["RICCI_LOG"] = "loud"
    assert "RICCI_LOG" in ricci.refuses(*arguments)


@needs_cuda
def test_the_dump_holds_what_the_commands_show(ricci: Program) -> None:
    arguments = [*LAYER, "--target", "sm_80"]
    ricci.environment["RICCI_DUMP"] = "dump"
    report = ricci.prints("explain", *arguments)
    (plan,) = (path.parent for path in (ricci.folder / "dump").glob("*/plan.txt"))
    assert (plan / "plan.txt").read_text() == report
    source = ricci.prints("emit", *arguments, "--stage", "source", "--kernel", "0")
    assert (plan / "0" / "kernel.cu").read_text() == source
    assert (ricci.folder / "dump" / "include" / "ptx.cuh").exists()
    assert "1 plan" in ricci.prints("compile", str(plan / "manifest.json"), "--target", "sm_80", "--cache", "plans")


@needs_cpu
def test_explain_names_each_dynamic_extent(ricci: Program) -> None:
    arguments = ["explain", "y[b,i] = x[b,i+2] - x[b,i]", "x=f32[?,?64%4]", "--target", "cpu"]
    report = json.loads(ricci.prints(*arguments, "--json"))
    assert report["dynamic"] == [
        {"typical": 256, "multiple": 1, "least": 1},
        {"typical": 64, "multiple": 4, "least": 3},
    ]
    assert "n1 is axis 1 of x: at least 3, and a multiple of 4" in ricci.prints(*arguments)
    assert "dynamic" in ricci.refuses("run", "y[i] = i", "y=f32[?]")


@needs_cpu
def test_the_log_suggests_dynamic_extents_once(ricci: Program) -> None:
    suite = "name\texpr\tsizes\n" + "".join(f"sum{n}\ti->\ti={n}\n" for n in range(2, 12))
    ricci.environment |= {"RICCI_CACHE_DIR": "cold", "RICCI_LOG": "1"}
    done = ricci.call("bench", ricci.write("sums.tsv", suite), "--device", "cpu")
    assert done.stderr.count(b"set Options::dynamic") == 1


NETWORK = """# <b>two layers</b>
H[m,n] = atan(X[m,k] * W[n,k])
y[c,m] = (H[m,n] * V[n,c] < 1) * E[ids[m]]  # </pre><script>alert(1)</script>
"""
NETWORK_SPECS = ["X=f32[600,64]", "W=f32[90,64]", "V=f32[90,30]", "E=f32[99]", "ids=i32[600]"]


@needs_cpu
def test_measuring_ranks_the_steps_by_their_source_lines(ricci: Program) -> None:
    arguments = ["explain", NETWORK, *NETWORK_SPECS, "--target", "cpu", "--measure", "--threads", "1"]
    report = json.loads(ricci.prints(*arguments, "--json"))
    steps = report["measured"]["steps"]
    times = [step["measured_seconds"] for step in steps]
    assert sorted(step["step"] for step in steps) == list(range(len(report["steps"])))
    assert times == sorted(times, reverse=True)
    assert all(0 < step["floor_seconds"] <= step["measured_seconds"] for step in steps)
    assert {step["source"][:12] for step in steps} == {"line 2: H[m,", "line 3: y[c,"}
    assert {note["kind"] for step in report["steps"] for note in step["notes"]} == {"scalar calls", "gathers"}
    assert len({kernel["name"] for kernel in report["kernels"]}) == len(report["kernels"])
    assert re.search(r"vectors along [mnck],", ricci.prints(*arguments))
    assert "--measure" in ricci.refuses("explain", "i->", "f32[2]", "--threads", "1")


@needs_cpu
@pytest.mark.parametrize(
    "problem",
    [
        ["ij,jk,kl->il", "f32[?60,60]", "f32[60,60]", "f32[60,?]"],
        ["abc,ade,bdf,cef->", *["f32[9,9,9]"] * 4, "--memory-limit", "8000"],
        ["u[i+1] += alpha * u[i]", "u=f64[?]", "alpha=0.5"],
        ["y[i] = x[9 * ids[i] - 20]", "x=f32[50]", "ids=u8[70]"],
        ["ij->i", "f32[0,3]"],
    ],
)
def test_any_plan_can_be_measured(ricci: Program, problem: list[str]) -> None:
    report = json.loads(ricci.prints("explain", *problem, "--target", "cpu", "--measure", "--json"))
    assert len(report["measured"]["steps"]) == len(report["steps"])
    assert ricci.prints("explain", *problem, "--target", "cpu", "--measure", "--html").endswith("</html>\n")


@needs_cpu
def test_reports_count_real_flops_and_name_strided_access(ricci: Program) -> None:
    text = "v[j,i] = exp(u[i,(j+1) % 100]) / 3"
    report = json.loads(ricci.prints("explain", text, "u=f32[100,100]", "v=f32[100,100]", "--target", "cpu", "--json"))
    assert report["flops"] == 2 * 100 * 100
    assert report["steps"][0]["notes"] == [
        {"kind": "strided access", "text": "u runs along j in memory, but v along i"}
    ]


@needs_cpu
def test_the_page_keeps_text_as_text(ricci: Program) -> None:
    class Page(html.parser.HTMLParser):
        def __init__(self) -> None:
            super().__init__()
            self.tags: set[str] = set()
            self.text = ""

        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            self.tags.add(tag)
            assert all(name != "src" and (name != "href" or str(value).startswith("#")) for name, value in attrs)

        def handle_data(self, data: str) -> None:
            self.text += data

    page = Page()
    page.feed(
        ricci.prints("explain", "y[i] = (a[i]<script )>0", "a=f32[9]", "script=f32[]", "--target", "cpu", "--html")
    )
    assert "script" not in page.tags
    assert {"svg", "details"} <= page.tags
    assert "(a[i]<script )>0" in page.text
    assert "define void @ricci_map_bool_9_" in page.text
