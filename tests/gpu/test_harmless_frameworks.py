"""Frameworks compute and print the same with devprint as without."""

import importlib.util
import sys
from pathlib import Path

import pytest
from side_by_side import describe, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")

ENVIRONMENT = {
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",  # for repeatable results
    "TORCHINDUCTOR_COMPILE_THREADS": 1,
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


def lines_with(word, text):
    return sorted(line for line in text.splitlines() if word in line)


@pytest.mark.parametrize("package", ["torch", "cupy", "jax"])
def test_same_as_stock(package):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    script = Path(__file__).parent / f"programs/{package}_checks.py"
    stock, ours = side_by_side(sys.executable, "-u", script, env=ENVIRONMENT, seconds=85)
    runs = describe(stock, ours)
    if "end " not in stock.stdout:
        pytest.skip(f"{package} does not work here: {describe(stock)}")

    assert lines_with("end ", ours.stdout) == lines_with("end ", stock.stdout), runs
    assert sorted(ours.stdout.splitlines()) == sorted(stock.stdout.splitlines()), runs
    assert lines_with("Assertion", ours.stderr) == lines_with("Assertion", stock.stderr), runs
    assert "devprint:" not in ours.stderr, runs
    assert ours.returncode == stock.returncode, runs
    if raised := lines_with("raised ", stock.stdout):
        pytest.skip(f"the rest passed, but without devprint too: {raised}\n{stock.stderr[-3000:]}")
