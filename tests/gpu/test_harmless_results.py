"""Grafted kernels compute the same bits."""

import pytest
from harness import GPU
from side_by_side import describe, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")

KERNELS = """tight_bounds loose_bounds recursion heap with_assert cooperative large_frame
    recursion""".split()  # noqa: SIM905


@pytest.mark.parametrize("build", ["cubin", "ptx", "cubin_rdc", "ptx_rdc"])
def test_results_are_bit_identical(build):
    stock, ours = side_by_side(GPU / f"features_{build}")
    runs = describe(stock, ours)
    assert (stock.returncode, ours.returncode) == (0, 0), runs
    assert ours.stderr == stock.stderr, runs
    # Only a grafted kernel gives these lines whole.
    kernels = KERNELS + (["parent", "child"] if "rdc" in build else [])
    lines = [f"{kernel} {thread} of 2.0" for kernel in kernels for thread in (0, 1)]
    assert ours.stdout.splitlines() == lines, runs
