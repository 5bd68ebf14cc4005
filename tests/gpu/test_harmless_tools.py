"""NVIDIA's tools find the same with devprint as without."""

import re
import shutil

import pytest
from harness import GPU
from side_by_side import describe, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")

PIECES = "T0: 0 1 2\nT1: 10 11 12\nT2: 20 21 22\nT3: 30 31 32\n"
# The basic set takes several passes, for which ncu restores memory and replays the kernel.
NCU = ["ncu", "--clock-control", "none", "--set", "basic"]


def require(tool):
    if shutil.which(tool) is None:
        pytest.skip(f"{tool} is not installed")


def assert_same_findings(command, findings, proof, text):
    """`findings` matches what must be equal. Without `proof` in it, the stock run is of no use."""
    require(command[0])
    stock, ours = side_by_side(*command)
    if proof not in stock.stdout or "Device not supported" in stock.stdout:
        pytest.skip(f"{command[0]} does not work here: {describe(stock)}")
    runs = describe(stock, ours)
    assert re.findall(findings, ours.stdout) == re.findall(findings, stock.stdout) != [], runs
    assert text in ours.stdout, runs
    assert "devprint:" not in ours.stderr, runs
    assert ours.returncode == stock.returncode, runs


@pytest.mark.parametrize(
    ("options", "program", "text"),
    [
        ("--tool=memcheck", "kernels_cubin pieces", PIECES),
        ("--tool=memcheck", "kernels_ptx pieces", PIECES),
        ("--tool=memcheck", "kernels_cubin fault", "before fault\n"),
        ("--leak-check=full", "waits resets", "line 2\n"),
        ("--tool=initcheck", "kernels_cubin pieces", PIECES),
        ("--tool=racecheck", "kernels_cubin memory_spaces", "a sh\nb sh\nc sh\n"),
        ("--tool=synccheck", "kernels_cubin pieces", PIECES),
        ("--tool=synccheck", "kernels_ptx pieces", PIECES),
        ("--tool=synccheck", "threads_cubin pieces", "T0: printf cout"),
        ("--leak-check=full", "kernels_cubin pieces", PIECES),
    ],
    ids=[
        "cubin",
        "ptx",
        "bad_write",
        "leaks",
        "initcheck",
        "racecheck",
        "synccheck",
        "synccheck_ptx",
        "synccheck_headers",
        "leaks_at_exit",
    ],
)
def test_compute_sanitizer(options, program, text):
    name, scenario = program.split()
    command = ["compute-sanitizer", options, GPU / name, scenario]
    assert_same_findings(command, r"SUMMARY.*|Invalid __.*|at fault\(", "SUMMARY", text)


def test_ncu_profiles_the_kernel_as_it_was_built():
    findings = r"pieces\(\).*|(?:Registers Per Thread|Theoretical Occupancy).*|T0:"
    command = [*NCU, GPU / "kernels_cubin", "pieces"]
    assert_same_findings(command, findings, "Registers Per Thread", "T0:T1:T2:T3:")


def test_ncu_profiles_a_kernel_that_uses_the_headers():
    findings = r"contiguous_kernel\(\).*|Registers Per Thread.*"
    command = [*NCU, GPU / "threads_cubin", "contiguous", 2000]
    assert_same_findings(command, findings, "Registers Per Thread", "needs libdevprint.so")


def gdb(scenario, *commands):
    script = [word for command in commands for word in ("-ex", command)]
    return ["cuda-gdb", "-nx", "-batch", *script, "--args", GPU / "kernels_cubin_debug", scenario]


def test_cuda_gdb_steps_over_printf():
    stop = ["set cuda break_on_launch application", "run"]
    command = gdb("pieces", *stop, "next", "print blockDim.x", "backtrace", "continue")
    findings = r"kernels\.cu:\d+|\$1 = .*|exited normally"
    assert_same_findings(command, findings, "$1 = 4", "T3: 30 31 32\n")


def test_cuda_gdb_stops_at_a_fault():
    command = gdb("fault", "run", "backtrace")
    assert_same_findings(command, r"CUDA_EXCEPTION_\d+|fault<<<.*?>>>", "CUDA_EXCEPTION", "fault")
