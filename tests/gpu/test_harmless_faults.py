"""Floods, and what goes wrong during them: no hang, no crash of ours and no needless loss."""

import select
import signal
import subprocess
import time

import pytest
from harness import GPU, RUN, start
from side_by_side import attempt, describe, side_by_side

pytestmark = pytest.mark.usefixtures("nvidia")

FAULTS = GPU / "faults"
LINES = 4_000_000  # more than the ring holds


def piped(reader, *arguments):
    """The status is the program's, as a shell gives it, and stdout is the reader's."""
    script = f'"$@" | {reader}; exit "${{PIPESTATUS[0]}}"'
    return attempt("bash", "-c", script, "bash", RUN, FAULTS, *arguments)


def counted(scenario, lines, *arguments, pause=0, seen="/dev/null"):
    return piped(f'"{GPU}/count_lines" {lines} {pause} "{seen}"', scenario, lines, *arguments)


def assert_each_line_once(result, lines):
    expected = f"{lines} distinct, 0 repeated, 0 damaged\n"
    assert (result.returncode, result.stdout) == (0, expected), describe(result)
    assert "devprint:" not in result.stderr, describe(result)


@pytest.mark.parametrize("calls_a_line", [1, 2])
def test_forty_million_lines_in_flat_memory(calls_a_line):
    result = counted("measured_flood", 40_000_000, calls_a_line)
    assert_each_line_once(result, 40_000_000)
    early_kib, final_kib = map(int, result.stderr.split())
    assert final_kib - early_kib < 64 << 10, describe(result)


def test_reader_that_pauses_for_longer_than_any_timeout():
    assert_each_line_once(counted("flood", LINES, pause=11), LINES)


def test_exit_during_a_flood():
    assert_each_line_once(counted("flood_and_exit", LINES), LINES)


def test_exit_during_a_kernel_that_keeps_printing():
    stock, ours = side_by_side(FAULTS, "ticks_and_exit", 150)
    runs = describe(stock, ours)
    assert (stock.returncode, ours.returncode) == (0, 0), runs
    lines = ours.stdout.splitlines()
    assert lines == [f"{i} {i * 3}" for i in range(len(lines))] != [], runs
    assert len(lines) >= stock.stdout.count("\n"), runs
    assert ("still running at exit" in ours.stderr) == (len(lines) < 150), runs


def test_head_ends_the_program():
    result = piped("head -n 3", "flood", 1_000_000_000)
    ending = (result.returncode, result.stdout.count("\n"), result.stderr)
    assert ending == (128 + signal.SIGPIPE, 3, ""), describe(result)


@pytest.mark.parametrize(
    ("scenario", "status"),
    [("interrupted_flood", -signal.SIGINT), ("flood_that_exits_on_interrupt", 7)],
)
def test_ctrl_c_while_the_pipe_is_full(scenario, status):
    with start(RUN, FAULTS, scenario, LINES) as process:
        try:
            assert select.select([process.stdout], [], [], 30)[0], "nothing was printed"
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            if status < 0:  # exit() may wait for the reader, as it does to flush stdout
                process.wait(timeout=20)
            errors = process.communicate(timeout=25)[1]
        except subprocess.TimeoutExpired:
            pytest.fail("the program hung after SIGINT")
        finally:
            process.kill()
    assert process.returncode == status, errors


def test_fault_in_a_flood_loses_no_call_that_returned(tmp_path):
    result = counted("fault_in_flood", LINES, tmp_path / "returned", seen=tmp_path / "seen")
    assert (result.returncode, result.stderr) == (0, "700\n"), describe(result)
    assert result.stdout.endswith(" 0 repeated, 0 damaged\n"), describe(result)
    returned, seen = (
        int.from_bytes((tmp_path / name).read_bytes(), "little") for name in ("returned", "seen")
    )
    calls, lost = returned.bit_count(), (returned & ~seen).bit_count()
    assert (calls > LINES // 4, lost) == (True, 0), f"{calls} calls returned{describe(result)}"


# As a limit, these bytes say: no room, room without end, and closed.
@pytest.mark.parametrize("byte", [0x00, 0x25, 0xA5])
def test_overwritten_ring_is_reported_and_the_kernel_ends(byte):
    result = counted("overwritten_ring", LINES, byte, pause=2)
    assert result.returncode == 0, describe(result)
    assert "devprint:" in result.stderr, describe(result)
