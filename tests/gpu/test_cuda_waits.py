"""Text is written before the wait for its kernel returns, and no other launch is cut short."""

from collections import Counter

import pytest
from harness import GPU, RUN, output, run

pytestmark = pytest.mark.usefixtures("nvidia")

SYNCED = "[synced 0]\n"
WAITS = """device stream legacy_stream stream_query event event_query other_stream copy default_copy
    pageable_copy free free_host reset""".split()  # noqa: SIM905

EXPECTED = {
    "default_stream": "0 1 [stream]\n0 1 [copy]\n",
    "callbacks": "0 1 [function]\n0 1 [callback]\n" + SYNCED,
    "host_order": "host 1\nline 2\nhost 3\nline 4\nhost 5\n",
    "row_across_kernels": "0 1 2 3 \n" + SYNCED,
    "other_stream_running": "0 1 [quick]\nT0: end\nT1: end\n" + SYNCED,
    "later_launch_running": "0 1 [first]\n0 1 " + SYNCED,
    "captured_graph": "line 1\nline 1\n[node]\n0 1 [replay]\n" * 2,
    "built_graph": "line 7\n" + SYNCED,
    "other_launches": "line 1\nline 2\n" + SYNCED,
    "resets": "".join(f"line {i}\n[reset]\n" for i in range(3)),
    "fork_with_text_held": "T0: end\nT1: end\n" + SYNCED,
}


@pytest.fixture(params=["waits", "waits_shared_per_thread"])
def program(request):
    return GPU / request.param


@pytest.mark.parametrize("scenario", EXPECTED)
def test_order(program, scenario):
    assert output(RUN, program, scenario) == EXPECTED[scenario]


def test_every_wait_delivers(program):
    # A per-thread default stream does not wait for other streams, so neither do its copies.
    skipped = ("copy", "default_copy") if "per_thread" in program.name else ()
    waits = [wait for wait in WAITS if wait not in skipped]
    result = run(RUN, program, "wait", *waits)
    assert (result.stdout, result.stderr) == ("".join(f"0 1 [{wait}]\n" for wait in waits), "")


def test_host_threads(program):
    seen = Counter()
    for line in output(RUN, program, "host_threads").splitlines():
        if line.startswith("["):
            assert seen[f"line {line[1:-1]}"] == 80
        else:
            seen[line] += 1
    assert seen == {f"line {value}": 80 for value in range(1600)}
