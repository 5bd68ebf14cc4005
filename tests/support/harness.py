"""Runs programs with and without devprint, for the tests and the benchmarks."""

import ctypes
import functools
import os
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DEVPRINT_BUILD_DIR", SOURCE / "build")).resolve()
LIBRARY = BUILD / "lib/libdevprint.so"
RUN = BUILD / "bin/devprint-run"
GPU = BUILD / "gpu"
# Where scripts/setup puts the real runtimes' libraries.
ROCM_LIBRARIES = {5: SOURCE / ".deps/rocm5/usr/lib/x86_64-linux-gnu", 6: SOURCE / ".deps/rocm/lib"}

Environment = Mapping[str, object] | None


def environment(extra: Environment = None) -> dict[str, str]:
    """This process's, less what would change the output. PYTHONUNBUFFERED hides late text."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONUNBUFFERED", "LD_PRELOAD") and not name.startswith("DEVPRINT_")
    }
    if "SANITIZER_PRELOAD" in kept:  # lets Python load a core that was built with a sanitizer
        kept["LD_PRELOAD"] = kept["SANITIZER_PRELOAD"]
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def start(*command: object, env: Environment = None, **options: Any) -> subprocess.Popen[bytes]:
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    words = [str(word) for word in command]
    return cast("subprocess.Popen[bytes]", subprocess.Popen(words, env=environment(env), **options))


def run(
    *command: object, env: Environment = None, timeout: float = 60, **options: Any
) -> subprocess.CompletedProcess[str]:
    with start(*command, env=env, **options) as process:
        try:
            streams = process.communicate(timeout=timeout)
        finally:
            process.kill()
    out, err = ((text or b"").decode(errors="backslashreplace") for text in streams)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def output(*command: object, **options: Any) -> str:
    """The stdout of a program that must succeed and say nothing on stderr."""
    result = run(*command, **options)
    assert (result.returncode, result.stderr) == (0, ""), result
    return result.stdout


def timed_reads(*command: object, **options: Any) -> list[tuple[float, str]]:
    """What each read of a program's stdout returned, and how many seconds before the last."""
    with start(*command, **options) as process:
        assert process.stdout is not None
        read = functools.partial(os.read, process.stdout.fileno(), 1 << 16)
        reads = [(time.monotonic(), data.decode()) for data in iter(read, b"")]
    return [(reads[-1][0] - when, text) for when, text in reads]


@functools.cache
def has_nvidia_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def has_amd_gpu() -> bool:
    nodes = Path("/sys/class/kfd/kfd/topology/nodes").glob("*/gpu_id")
    return Path("/dev/kfd").exists() and any(int(node.read_text()) for node in nodes)


def rocm_flood(version: int) -> Path:
    return BUILD / f"hip/rocm{version}_flood"


@functools.cache
def knows_rocm(version: int) -> bool:
    """Whether this ROCm is installed, and is the build whose formatter the tests can find."""
    return rocm_flood(version).exists() and run(rocm_flood(version), 0, 1).returncode != 2
