"""A kernel's text appears as under stock, by whichever route the kernel is reached."""

import pytest
from harness import GPU
from oracle import OPTIMIZED, assert_same, program
from side_by_side import in_turn, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")


@pytest.mark.parametrize(
    "scenario",
    [
        "function_module",
        "kernel_library",
        "captured_in_other_context",
        "added_node",
        "host_function",
    ],
)
@pytest.mark.parametrize("build", OPTIMIZED)
def test_route(build, scenario):
    assert_same(*side_by_side(program("routes", build), scenario))


@pytest.mark.parametrize("build", OPTIMIZED)
def test_node_changed_to_a_printing_kernel(build):
    assert_same(*side_by_side(program("routes", build), "changed_node", GPU / "silent.cubin"))


@pytest.mark.parametrize("module", ["module.ptx", "unlinked.cubin"])
def test_module_linked_by_the_driver(module):
    assert_same(*side_by_side(program("routes", "cubin"), "linked", GPU / module), shows="T0: ok")


@pytest.mark.parametrize("build", OPTIMIZED)
def test_launch_that_no_hook_sees(build):
    assert_same(*side_by_side(program("routes", build), "unhooked_launch"), may_notice=True)


@pytest.mark.alone
@pytest.mark.parametrize("build", OPTIMIZED)
def test_full_gpu_memory(build):
    assert_same(*in_turn(program("routes", build), "memory_full"), may_notice=True)
