"""A kernel that can print has stock's time, registers and stack, and waits for no other."""

import pytest
from harness import GPU, RUN
from oracle import BUILDS, OPTIMIZED, PROGRAMS, SLOWEST, assert_same, between_marks, program
from side_by_side import attempt, describe, in_turn, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")


@pytest.mark.alone
@pytest.mark.parametrize("build", BUILDS)
def test_printf_that_is_never_taken(build):
    stock_times, our_times = [], []
    for _ in range(3):
        stock, ours = in_turn(program("resources", build), "hot")
        runs = describe(stock, ours)
        assert (stock.returncode, ours.returncode) == (0, 0), runs
        assert "devprint:" not in ours.stderr, runs
        assert ours.stdout == stock.stdout, runs
        stock_times.append(float(stock.stderr))
        our_times.append(float(ours.stderr))
        if min(our_times) <= SLOWEST * min(stock_times):
            return
    pytest.fail(f"{build}: {our_times} us under devprint, {stock_times} us bare")


@pytest.mark.parametrize("limit", [0, 4096], ids=["default_limit", "set_limit"])
@pytest.mark.parametrize("build", BUILDS)
def test_deepest_recursion_that_stock_runs(build, limit):
    command, too_deep = (program("resources", build), "recursion", limit), 2000
    search = attempt(*command, too_deep)
    deepest = search.stdout.count("[depth ")
    assert 0 < deepest < too_deep, f"the bare run found no limit{describe(search)}"
    ours = attempt(RUN, *command, deepest)
    runs = f"stock reaches {deepest}, devprint {ours.stdout.count('[depth ')}"
    runs += describe(search, ours)
    assert (ours.returncode, ours.stderr) == (0, ""), runs
    assert ours.stdout.splitlines() == search.stdout.splitlines()[: 2 * deepest], runs


@pytest.mark.parametrize("build", BUILDS)
def test_stack_limit_after_large_frames(build):
    assert_same(*side_by_side(program("resources", build), "large_frames"))


@pytest.mark.parametrize("build", BUILDS)
def test_flood_from_a_full_stack(build):
    stock, ours = side_by_side(program("resources", build), "full_stack")
    assert_same(stock, ours, view=lambda text: hash(str(between_marks(text))))


@pytest.mark.parametrize("large_frame", [0, 1])
@pytest.mark.parametrize("build", BUILDS)
def test_flood_from_lanes_that_sleep_and_spin(build, large_frame):
    # The reader starts late, so the ring fills.
    paused = (
        "bash",
        "-c",
        'set -o pipefail; "$@" | { read -r; echo "$REPLY"; sleep 1; cat; }',
        "-",
    )
    stock, ours = side_by_side(*paused, program("resources", build), "parted_lanes", large_frame)
    assert_same(stock, ours, view=lambda text: hash(str(between_marks(text))))


@pytest.mark.parametrize("earlier", [0, 1])
def test_stack_limit_of_zero(earlier):
    stock, ours = side_by_side(program("resources", "cubin"), "no_stack", earlier)
    assert_same(stock, ours, may_notice=earlier == 0)


@pytest.mark.parametrize(
    ("option", "value"),
    [(0, 32), (7, 0), (7, 1), (7, 4), (11, 1), (13, 1), (12, 1), (1, 1024)],
    ids=["registers", "O0", "O1", "O4", "debug", "lines", "verbose", "threads"],
)
def test_options_for_compiling_ptx(option, value):
    command = (program("resources", "cubin"), "jit_option", PROGRAMS / "resources.ptx")
    runs = side_by_side(*command, option, value, env={"CUDA_CACHE_DISABLE": 1})
    assert_same(*runs, shows="[attribute")


@pytest.mark.parametrize(
    ("build", "graft", "earlier", "streams"),
    [
        *((build, "auto", earlier, 1) for build in OPTIMIZED for earlier in ("same", "none")),
        ("cubin", "auto", "other", 1),
        ("ptx", "auto", "other", 32),
        ("cubin", "auto", "none", 32),
        ("cubin", "never", "none", 1),
        ("cubin", "never", "other", 32),
    ],
)
def test_launch_signals_running_kernels(build, graft, earlier, streams):
    arguments = (PROGRAMS / "waiter.cubin", streams, earlier, GPU / "module.cubin")
    stock, ours = side_by_side(
        program("resources", build), "signal", *arguments, env={"DEVPRINT_GRAFT": graft}
    )
    if "[timed out]" in stock.stdout:
        pytest.skip("this launch waits under stock too")
    assert_same(stock, ours, shows="[signalled]")
