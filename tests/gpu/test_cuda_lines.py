"""Lines stay whole at any volume and at any pace."""

import pytest
from harness import GPU, RUN, output, run, timed_reads

pytestmark = pytest.mark.usefixtures("nvidia")

LINES = GPU / "lines"
# As many threads as an H100 runs at once.
BLOCKS = 264


@pytest.mark.parametrize(("length", "parts"), [(100, 1), (1000, 1), (50, 32)])
def test_every_threads_row_is_whole_within_256_mib(length, parts):
    script = f'"$0" "$1" rows {BLOCKS} {length} {parts} | "$1" count_rows {length}'
    result = run("sh", "-c", script, RUN, LINES, timeout=120)
    assert result.stdout.split() == [str(BLOCKS * 1024)] * 2
    stock_mib = int(run(LINES, "rows", 1, 1, 1).stderr)
    assert int(result.stderr) - stock_mib <= 256


def test_a_thread_that_pauses_keeps_its_line_and_holds_up_no_other():
    reads = timed_reads(RUN, LINES, "paused", 45)
    lines = "".join(text for _, text in reads).splitlines()
    lines.remove("begun and ended")
    assert lines == [f"tick {tick}" for tick in range(45)]
    assert next(early for early, text in reads if "tick 5\n" in text) > 3


def test_device_text_stays_out_of_a_line_that_the_host_is_building():
    lines = output(RUN, LINES, "host_builds_lines").splitlines()
    assert sorted(lines) == ["device"] * 300 + ["host begins and ends"] * 300


@pytest.mark.parametrize("how", ["early", "early_graph", "forked_graph"])
def test_kernels_that_overlap_on_one_stream_keep_their_lines(how):
    assert sorted(output(RUN, LINES, "overlapping", how).split()) == ["aaaaa", "bbbbb"]


def test_a_program_built_with_earlier_headers_is_told_to_rebuild():
    result = run(RUN, GPU / "earlier_headers")
    assert (result.returncode, result.stdout) == (0, "plain\n" * 2)
    assert result.stderr.count("\n") == 1
    assert "earlier version of devprint's headers" in result.stderr
    assert "rebuild" in result.stderr
