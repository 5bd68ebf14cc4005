"""The options on a real GPU, and many ranks under torchrun and mpirun."""

import importlib.util
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, GPU, RUN, output, run, start

pytestmark = pytest.mark.usefixtures("nvidia")

PYTHON_PATH = {"PYTHONPATH": f"{BUILD}/python:{os.environ.get('PYTHONPATH', '')}"}


def flood(lines, style="plain"):
    """Thread `i`, in blocks of 256, prints text_of(i)."""
    return [GPU / "bench", "time", style, lines, 1, 0]


def text_of(i, style="plain"):
    return f"thread {i}{':' * (style == 'calls')} value {i / 2:f}"


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, (result.args, result.stdout[-2000:], result.stderr[-4000:])
    return result


def check_lines(text, expected):
    found, wanted = Counter(text.splitlines()), Counter(expected)
    extra, missing = list(found - wanted), list(wanted - found)
    if extra or missing:
        pytest.fail(f"{len(extra)} extra: {extra[:5]}; {len(missing)} missing: {missing[:5]}")


def need(package):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")


@pytest.mark.parametrize("style", ["plain", "calls"])
def test_prefix(style):
    text = succeed(RUN, "--prefix", "{device} {block} {thread}: ", *flood(200_000, style)).stdout
    check_lines(
        text, (f"0 {i // 256},0,0 {i % 256},0,0: {text_of(i, style)}" for i in range(200_000))
    )


def test_filters_keep_text_off_the_host():
    result = succeed(RUN, "--block", "3-4", "--thread", "30-33", "--stats", *flood(1_000_000))
    check_lines(result.stdout, (text_of(256 * b + t) for b in (3, 4) for t in range(30, 34)))
    assert f": 8 lines, {len(result.stdout)} bytes, 0 stalls\n" in result.stderr, result.stderr
    assert f"module from {GPU}/bench: grafted\n" in result.stderr, result.stderr


def test_jsonl_to_a_file(tmp_path):
    command = [RUN, "--format", "jsonl", "--output", tmp_path / "gpu.{device}", *flood(50_000)]
    assert succeed(*command).stdout == ""
    objects = map(json.loads, (tmp_path / "gpu.0").read_text().splitlines())
    text = "\n".join(f"{each['block']} {each['thread']} {each['text']}" for each in objects)
    check_lines(text, (f"[{i // 256}, 0, 0] [{i % 256}, 0, 0] {text_of(i)}" for i in range(50_000)))


def test_max_lines():
    result = succeed(RUN, "--max-lines", 10, *flood(1_000_000))
    assert result.stdout.count("\n") == 10, result.stdout[:2000]
    assert "held back 999990 lines" in result.stderr, result.stderr


def test_a_slow_reader_shows_as_a_stall():
    with start(RUN, "--stats", *flood(4_000_000)) as process:
        os.read(process.stdout.fileno(), 1)
        time.sleep(0.3)
        report = process.communicate(timeout=60)[1].decode()
    assert re.search(r": 4000000 lines, \d+ bytes, [1-9]\d* stalls?\n", report), report


def test_the_drivers_own_printf_passes_a_filter():
    result = succeed(RUN, "--graft", "never", "--block", 9, "--prefix", "{block} ", *flood(4))
    check_lines(result.stdout, (f"? {text_of(i)}" for i in range(4)))
    assert result.stderr.count("cannot filter") == 1, result.stderr


CUPY = r'''
import cupy, devprint, json
module = cupy.RawModule(code=r"""
extern "C" __global__ void where() {
  printf("%d,%d,%d %d,%d,%d\n", blockIdx.x, blockIdx.y, blockIdx.z,
         threadIdx.x, threadIdx.y, threadIdx.z);
}
extern "C" __global__ void parity() { printf("parity %d\n", threadIdx.x % 2); }
""")
def shown(name="where", shape=((3, 2, 2), (4, 3, 2)), **options):
    with devprint.configure(**options), devprint.capture() as out:
        module.get_function(name)(*shape, ())
    return sorted(out.text.splitlines())
print(json.dumps({
    "all": len(shown()),
    "linear": shown(block=10, thread=17),
    "box": shown(block=(2, "*", 1), thread=(range(2), 2, 0)),
    "wrongly prefixed": [line for line in shown(prefix="{block} {thread}=")
                         if line[:11] != line[12:]],
    "folded": shown("parity", ((4,), (256,)), dedupe=True),
    "all again": len(shown()),
}))
'''


def test_configure_after_kernels_have_run():
    need("cupy")
    assert json.loads(output(RUN, sys.executable, "-c", CUPY, env=PYTHON_PATH)) == {
        "all": 288,
        "linear": ["1,1,1 1,1,1"],
        "box": ["2,0,1 0,2,0", "2,0,1 1,2,0", "2,1,1 0,2,0", "2,1,1 1,2,0"],
        "wrongly prefixed": [],
        "folded": ["parity 0 [x512]", "parity 1 [x512]"],
        "all again": 288,
    }


def test_dedupe_gives_each_triton_value_once():
    need("triton")
    script = Path(__file__).parent / "programs/triton_repeats.py"
    text = succeed(RUN, "--dedupe", sys.executable, script, timeout=120).stdout
    check_lines(text, (f"pid (0, 0, 0) idx ({i}) x: {i} [x64]" for i in range(2)))


RANKS = 2
RANK_LINES = 200_000


def run_ranks(*launcher, options=()):
    command = [*launcher, RUN, "--prefix", "[{rank}] ", *options, *flood(RANK_LINES)]
    return succeed(*command, stdin=subprocess.DEVNULL, timeout=120).stdout


def check_ranks(text):
    check_lines(text, (f"[{r}] {text_of(i)}" for r in range(RANKS) for i in range(RANK_LINES)))


def test_torchrun():
    need("torch")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--master-addr", "127.0.0.1", "--master-port", free.getsockname()[1]]
    torchrun = [sys.executable, "-m", "torch.distributed.run"]
    check_ranks(run_ranks(*torchrun, *address, "--nproc-per-node", RANKS, "--no-python"))


def test_mpirun(tmp_path):
    folders = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    launcher = shutil.which("mpiexec", path=folders)
    if launcher is None:
        pytest.skip("mpiexec is not installed")
    if re.search("Open MPI|OpenRTE", run(launcher, "--version").stdout):
        # It cuts up what it forwards.
        flags = ["--allow-run-as-root", "--oversubscribe"]
        run_ranks(launcher, *flags, "-n", RANKS, options=["--output", tmp_path / "all"])
        check_ranks((tmp_path / "all").read_text())
    else:
        check_ranks(run_ranks(launcher, "-n", RANKS))
