"""Installing with pip. Each route builds afresh, but for the objects that reuse_objects.py has."""

import os
import sys

import pytest
from harness import BUILD, SOURCE, output, run

pytest.importorskip("scikit_build_core")

PIP = [sys.executable, "-m", "pip", "-q"]
REUSE = [sys.executable, "-S", SOURCE / "tests/support/reuse_objects.py", BUILD]
BUILDING = {
    "CMAKE_CXX_COMPILER_LAUNCHER": ";".join(map(str, REUSE)),
    "PYTHONPATH": SOURCE / ".deps/jupyter",
    "CMAKE_BUILD_PARALLEL_LEVEL": os.cpu_count(),
    "CMAKE_INCLUDE_PATH": SOURCE / ".deps/hip/usr/include",  # pip's clone has no .deps
}


def pip(*words):
    result = run(*PIP, *words, "--no-build-isolation", "--no-index", env=BUILDING, timeout=800)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_package(route, newest_rocm, tmp_path):
    if route == "git" and not (SOURCE / ".git").exists():
        pytest.skip("the source is not a git checkout")
    source = f"git+{SOURCE.as_uri()}"
    if route == "wheel":
        pip("wheel", SOURCE, "--wheel-dir", tmp_path)
        (source,) = tmp_path.glob("devprint-*.whl")
    site = tmp_path / "site"
    pip("install", source, "--target", site)

    env = newest_rocm | {"PYTHONPATH": f"{site}:{SOURCE}/tests/support"}
    code = """
import devprint, os, rocm
gpu = rocm.Gpu()
with devprint.capture() as out:
    gpu.flood("x", 1)
print(out.text, os.path.isfile(devprint.include_dir() + "/devprint/wire.hpp"))
"""
    for launcher in ([], [site / "bin/devprint-run"]):
        assert output(*launcher, sys.executable, "-c", code, env=env) == "dev x tid 0\n True\n"
    assert (site / "devprint/py.typed").exists()
    signals = ["grep", "SigIgn", "/proc/self/status"]
    assert output(site / "bin/devprint", "run", *signals, env=env) == output(*signals)
