"""Device text has stock's place among the host's, whichever call waits for the kernel."""

import pytest
from oracle import OPTIMIZED, assert_same, program
from side_by_side import describe, side_by_side

pytestmark = [pytest.mark.usefixtures("nvidia"), pytest.mark.parametrize("build", OPTIMIZED)]


@pytest.mark.parametrize(
    "scenario", ["pool_free", "green_stream", "green_current", "host_node", "generic_host_node"]
)
def test_order(build, scenario):
    assert_same(*side_by_side(program("waits", build), scenario))


@pytest.mark.parametrize("scenario", ["blocking_kernels", "blocking_graphs"])
def test_launch_blocking(build, scenario):
    stock, ours = side_by_side(program("waits", build), scenario, env={"CUDA_LAUNCH_BLOCKING": 1})
    if stock.stdout.startswith("[launched]"):
        pytest.skip("under stock, this launch returns before its text is written")
    assert_same(stock, ours)


@pytest.mark.parametrize("scenario", ["batched_copy", "batched_copy_3d"])
def test_batched_copy_to_pageable_memory(build, scenario):
    stock, ours = side_by_side(program("waits", build), scenario)
    if "[pending]" in stock.stdout:
        pytest.skip("this driver's batched copy does not wait")
    # The copy has waited, so the text is due even if stock holds it until the next sync.
    assert_same(stock, ours, view=lambda text: sorted(text.splitlines()))
    expected = "".join(f"device {value}\n[copied]\n" for value in (1, 2, 3))
    assert ours.stdout == expected, describe(stock, ours)
