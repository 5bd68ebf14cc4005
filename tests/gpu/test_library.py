"""The device headers on an NVIDIA GPU."""

import importlib.util
import re
import sys
from pathlib import Path

import pytest
from harness import BUILD, GPU, RUN, SOURCE, output, run
from library_cases import MISSING_LIBRARY, VALUES, differences_from_libcxx

pytestmark = pytest.mark.usefixtures("nvidia")

LINKED = {"LD_LIBRARY_PATH": BUILD / "lib"}
THREADS = GPU / "threads_cubin"
PIECES = "".join(f"T{i}: printf cout {'a longer string'[i % 8 :]}\n" for i in range(32))


@pytest.mark.parametrize("program", ["values_cubin", "values_ptx_20", "values_debug"])
@pytest.mark.parametrize("scenario", VALUES)
def test_text(program, scenario):
    result = run(RUN, GPU / program, scenario)
    out, err = VALUES[scenario]
    assert (result.stdout, result.stderr) == (out, err.replace("WHO", "block 0,0,0 thread 0,0,0"))


def test_generated_formats_equal_libcxx():
    accepted, differences = differences_from_libcxx("device")
    assert differences[:20] == []
    assert accepted > 25000


def test_headers_need_no_graft():
    assert output(RUN, "--graft", "never", GPU / "values_cubin", "scalars") == VALUES["scalars"][0]


@pytest.mark.parametrize(
    "command",
    [
        [RUN, THREADS],
        [RUN, GPU / "threads_rdc"],
        [GPU / "threads_linked"],
        [RUN, GPU / "threads_linked"],
    ],
    ids=["preloaded", "rdc", "linked", "both"],
)
def test_calls_join_across_interfaces_and_units(command):
    assert output(*command, "pieces", env=LINKED) == f"{PIECES}0 1 2 3 \n[synced 0]\n"
    assert output(*command, "units", env=LINKED) == "0 1 \nother unit 0\n[synced 0]\n"


@pytest.mark.parametrize("launcher", [[], [RUN]], ids=["linked", "both"])
def test_only_a_shared_library_links_it(launcher):
    library = str(GPU / "libother_unit.so")
    script = f"import ctypes; print(1); ctypes.CDLL({library!r}).print_from_library(); print(2)"
    assert output(*launcher, sys.executable, "-c", script, env=LINKED) == "1\nother unit 0\n2\n"


def test_without_the_library_there_is_one_message():
    text = output(THREADS, "contiguous", 100)
    assert text.startswith(MISSING_LIBRARY)
    assert text.endswith("\n[synced 0]\n")
    assert text.count("\n") == 2


def test_cout_stays_contiguous_and_keeps_its_settings():
    def text_of(i):
        base = "d" if i % 2 else "x"
        steps = "".join(f"\n  step {step + 10:{base}}" for step in range(i % 3))
        return f"{i}:{steps} end {i:{base}}\n"

    blocks = 2000
    parts = output(RUN, THREADS, "contiguous", blocks).removesuffix("[synced 0]\n").split("Thread ")
    assert len(parts) == 1 + 256 * blocks
    assert list(set(parts[1:]) ^ set(map(text_of, range(256 * blocks))))[:5] == []


def test_long_messages_from_many_threads():
    blocks = 1200
    lines = output(RUN, THREADS, "long_messages", blocks).splitlines()[:-1]
    lists = [str([0] * size) for size in range(200)]
    assert len(lines) == 256 * blocks
    assert list(set(lines) ^ {f"{i} {lists[i % 200]}" for i in range(256 * blocks)})[:5] == []


def test_logs_have_their_origin_and_are_filtered():
    result = run(RUN, "--level", "warn", "--block", "0,1,0", THREADS, "origins")
    assert result.stderr.splitlines() == [
        f"[warn] threads.cu:50 block 0,1,0 thread {x},0,{z}: ({x}, 0, {z})"
        for z in range(2)
        for x in range(2)
    ]


def test_text_before_a_trap_arrives():
    assert output(RUN, THREADS, "fault") == "before 0\nbefore 1\nopen 0\nopen 1\n[failed]\n"


@pytest.mark.parametrize("launcher", [[RUN, "--thread", "0"], []], ids=["filtered", "linked"])
def test_channel_loses_nothing_and_keeps_each_threads_order(launcher):
    text = output(*launcher, GPU / "threads_linked", "channel", 1000, 40, env=LINKED)
    assert text == f"{2 * 1000 * 256 * 40} in order\n"


def test_channel_delivers_while_the_kernel_runs():
    assert output(RUN, THREADS, "live", timeout=20) == "answered 7\n"


def test_line_callback_gets_origins():
    lines = output(RUN, THREADS, "line_callback").splitlines()
    assert [line.split(" [warn]")[0].split(" [debug]")[0] for line in lines] == [
        *(f"2 {level} 0 [0, 0, 0] [0, {y}, 0]" for level in (3, 1) for y in range(2)),
        *["[synced 0]", "0 1 ", "[synced 0]"],
    ]


def python(script, *launcher, needs):
    for package in needs:
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed")
    result = run(
        *launcher, sys.executable, script, env={"PYTHONPATH": BUILD / "python"}, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("launcher", [[], [RUN]], ids=["imported", "preloaded"])
def test_cupy_raw_kernel(launcher):
    result = python(Path(__file__).parent / "programs/cupy_headers.py", *launcher, needs=["cupy"])
    assert result.stdout == "(3, 0, 0) [0.0, 2.0] 0.5\nvalue    6\nTrue\n"
    assert re.fullmatch(r"\[warn\] \S+:14 block 0,0,0 thread 3,0,0: true\n", result.stderr)


def test_progress_bar_moves_while_the_kernel_runs():
    shown = python(SOURCE / "examples/progress.py", needs=["cupy", "tqdm"]).stderr
    steps = [int(step) for step in re.findall(r"(\d+)/500", shown)]
    assert steps[-1] == 500
    assert len(set(steps)) > 4, shown
