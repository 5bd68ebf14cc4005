"""Unmodified HIP programs on an AMD GPU."""

import shutil
import signal
from pathlib import Path

import pytest
from harness import RUN, has_amd_gpu, output, run

pytestmark = pytest.mark.skipif(not has_amd_gpu(), reason="no AMD GPU")


@pytest.fixture(
    scope="module", params=[[], ["-mprintf-kind=buffered"]], ids=["hostcall", "buffered"]
)
def program(request, tmp_path_factory):
    compiler = shutil.which("hipcc") or shutil.which("/opt/rocm/bin/hipcc")
    if compiler is None:
        pytest.skip("hipcc is not installed")
    path = tmp_path_factory.mktemp("amd") / "amd"
    source = Path(__file__).parent / "programs/amd.hip"
    built = run(compiler, "-std=c++17", *request.param, source, "-o", path, timeout=300)
    if "-mprintf-kind" in built.stderr:
        pytest.skip("this hipcc has no buffered mode")
    assert built.returncode == 0, built.stderr
    return path


def test_text_is_in_order_and_before_the_sync_returns(program):
    assert output(RUN, program, "order") == "host\n[       abc] 0\nopen[synced]\n"


def test_abort_loses_nothing(program):
    result = run(RUN, program, "crash")
    assert result.returncode == -signal.SIGABRT
    assert sorted(result.stdout.splitlines()) == sorted(f"[       abc] {i}" for i in range(256))
