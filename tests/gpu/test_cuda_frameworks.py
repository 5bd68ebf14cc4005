"""Unmodified Python programs."""

import importlib.util
import re
import sys
from pathlib import Path

import pytest
from harness import RUN, output

pytestmark = pytest.mark.usefixtures("nvidia")


def lines_of(package):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    script = Path(__file__).parent / f"programs/{package}_program.py"
    return output(RUN, sys.executable, script, timeout=120).splitlines()


def test_cupy_raw_kernel():
    lines = lines_of("cupy")
    assert lines.pop() == "done"
    assert len(lines) == 1 << 20
    assert not {f"thread {i} has {2 * i}.0" for i in range(1 << 20)}.symmetric_difference(lines)


def test_triton_device_print():
    lines = lines_of("triton")
    assert lines.pop() == "done"
    pattern = re.compile(r"pid \((\d+), 0, 0\) idx \( *(\d+)\) x: (\d+)")
    values = [tuple(map(int, pattern.fullmatch(line).groups())) for line in lines]
    complete = sorted(values) == [(i // 128, i % 128, i) for i in range(1 << 19)]
    assert complete
