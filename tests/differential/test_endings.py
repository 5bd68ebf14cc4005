"""A program that ends badly shows all that stock shows, and has the same status."""

import signal
from collections import Counter

import pytest
from oracle import BUILDS, OPTIMIZED, assert_same, program
from side_by_side import describe, in_turn, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")


# How many warps print before the first one traps is a matter of microseconds.
@pytest.mark.alone
@pytest.mark.parametrize(
    ("scenario", "build"),
    [
        *(("print_then_trap", build) for build in BUILDS),
        *(("trap_in_caller", build) for build in OPTIMIZED),
        ("crowd_then_trap", "cubin"),
        *(("print_then_assert", build) for build in OPTIMIZED),
    ],
)
def test_lines_before_a_fault(scenario, build):
    stock, ours = in_turn(program("endings", build), scenario)
    runs = describe(stock, ours)
    stock_lines, our_lines = stock.stdout.splitlines(), ours.stdout.splitlines()
    assert (stock.returncode, ours.returncode) == (0, 0), runs
    assert "gave up" in stock.stdout and "[synced 0]" not in stock.stdout, runs
    missing = list(Counter(stock_lines) - Counter(our_lines))
    assert not missing, f"{len(missing)} of {len(stock_lines)} are missing: {missing[:8]}{runs}"
    assert len(set(our_lines)) == len(our_lines), runs
    # Stock can write some of its lines after the mark.
    assert our_lines[-1].startswith("[synced") and our_lines[-1] in stock_lines, runs
    assert ("Assertion" in ours.stderr) == ("Assertion" in stock.stderr), runs
    assert "devprint:" not in ours.stderr, runs


@pytest.mark.alone
@pytest.mark.parametrize("build", BUILDS)
def test_trap_with_no_call_before_it_is_not_delayed(build):
    assert_same(*in_turn(program("endings", build), "silent_trap"), shows="[stored 0]")


def calls(stdout):
    """The text of each call. One of them leaves its line open."""
    return sorted(stdout.split("device "))


@pytest.mark.parametrize("name", ["sigint", "sigterm", "sigabrt"])
@pytest.mark.parametrize("build", OPTIMIZED)
def test_death_during_a_hung_kernel(build, name):
    stock, ours = side_by_side(program("endings", build), name)
    assert_same(stock, ours, status=-signal.Signals[name.upper()], view=calls)


@pytest.mark.parametrize("build", OPTIMIZED)
def test_full_disk_reaches_ferror(build):
    with open("/dev/full", "wb") as full:
        stock, ours = side_by_side(program("endings", build), "checked_output", stdout=full)
    assert_same(stock, ours, shows="", status=3, may_notice=True)
