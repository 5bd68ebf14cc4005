"""printf and println leave a warp as stock's printf does, and println is as prompt."""

import pytest
from harness import RUN
from oracle import BUILDS, OPTIMIZED, assert_same, between_marks, program
from side_by_side import attempt, describe

pytestmark = pytest.mark.usefixtures("nvidia")

PRINTERS = ["printf", "println"]
RING_BYTES = 16 << 20


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("build", BUILDS)
def test_convergence(build, printer):
    command, sizes = (program("twins", build), "convergence"), (2, 2, 8)
    stock = attempt(*command, "printf", *sizes)
    assert_same(stock, attempt(RUN, *command, printer, *sizes), view=between_marks)


def with_pausing_reader(*command):
    """The reader stops for a second after the first line, and then prints a count of bytes."""
    script = '"$@" | { read -r; sleep 1; wc -c; }; exit "${PIPESTATUS[0]}"'
    return attempt("bash", "-c", script, "bash", *command)


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("build", OPTIMIZED)
def test_convergence_while_the_ring_is_full(build, printer):
    command, sizes = (program("twins", build), "convergence"), (64, 40, 512)
    stock = attempt("bash", "-c", '"$@" >/dev/null', "bash", *command, "printf", *sizes)
    ours = with_pausing_reader(RUN, *command, printer, *sizes)
    assert_same(stock, ours, shows="", view=lambda _: None)
    assert int(ours.stdout) > 2 * RING_BYTES, describe(ours)


@pytest.mark.parametrize("build", OPTIMIZED)
def test_println_is_on_time_without_the_graft(build):
    command = (program("twins", build), "launches")
    stock = attempt(*command, "printf", 50)
    assert_same(stock, attempt(RUN, "--graft", "never", *command, "println", 50))
