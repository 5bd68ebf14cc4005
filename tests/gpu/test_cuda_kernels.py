"""What unmodified CUDA programs print."""

import signal

import pytest
from harness import GPU, LIBRARY, RUN, output, run, start, timed_reads

pytestmark = pytest.mark.usefixtures("nvidia")

PLAIN_BUILDS = ["ptx", "cubin"]
OTHER_BUILDS = ["ptx_debug", "cubin_debug", "ptx_rdc", "cubin_rdc"]
SYNCED = "[synced 0]\n"
PIECES = "T0: 0 1 2\nT1: 10 11 12\nT2: 20 21 22\nT3: 30 31 32\n"

EXPECTED = {
    "pieces": PIECES + SYNCED,
    "big_frame": "value 21\n" + SYNCED,
    "memory_spaces": "a sh\nb sh\nc sh\n" + SYNCED,
    "no_sync": PIECES,
    "shared_row": "0 1 2 3 \n" + SYNCED,
    "chosen_format": "0, 1, 2\n3, 4, 5\n" + SYNCED,
    "trailing_fragment": "T0: ok\nT1: ok\nT2: ok\nT3: ok\ndone" + SYNCED,
    "slow_line": "".join(f"T{thread} result: 42\n" for thread in range(4)) + SYNCED,
    "changing_string": "a0\na1\na2\n" + SYNCED,
    "percent_n": "ab 77\n" + SYNCED,
    "many_registers": "1\n" + SYNCED + "1190\n",
    "fault": "before fault\n[synced 700]\n",
    "trap": "T0 cut T1 cut [synced 719]\n",
}


@pytest.fixture(params=PLAIN_BUILDS)
def kernels(request):
    return GPU / f"kernels_{request.param}"


@pytest.fixture(params=PLAIN_BUILDS + OTHER_BUILDS)
def any_build(request):
    return GPU / f"kernels_{request.param}"


@pytest.mark.parametrize("scenario", EXPECTED)
def test_text(kernels, scenario):
    assert output(RUN, kernels, scenario) == EXPECTED[scenario]


@pytest.mark.parametrize("scenario", ["pieces", "big_frame", "memory_spaces"])
@pytest.mark.parametrize("build", OTHER_BUILDS)
def test_text_of_debug_and_linked_builds(build, scenario):
    assert output(RUN, GPU / f"kernels_{build}", scenario) == EXPECTED[scenario]


@pytest.mark.parametrize("build", ["ptx_rdc", "cubin_rdc"])
def test_line_spans_translation_units(build):
    text = output(RUN, GPU / f"kernels_{build}", "two_units")
    assert text == "first second 0\nfirst second 1\n" + SYNCED


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_bare_preload(kernels, loading):
    env = {"LD_PRELOAD": LIBRARY, "CUDA_MODULE_LOADING": loading}
    assert output(kernels, "pieces", env=env) == PIECES + SYNCED


def test_formats_match_glibc(kernels):
    assert output(RUN, kernels, "formats") == output(kernels, "formats_on_host")


def test_return_values_match_stock():
    program = GPU / "kernels_cubin"
    assert run(RUN, program, "return_values").stderr == run(program, "return_values").stderr != ""


def test_recursion_malloc_and_globals_match_stock(any_build):
    assert output(RUN, any_build, "other_features") == output(any_build, "other_features")


@pytest.mark.parametrize(("length", "threads"), [(1000, 40), (100_000, 40), (20_000_000, 1)])
def test_long_strings(length, threads):
    lines = output(RUN, GPU / "kernels_cubin", "long_strings", length, threads).splitlines()
    whole = sorted(lines) == sorted(f"<{'x' * (length - i)}>{i}" for i in range(threads))
    assert whole


def test_assert_follows_the_text_before_it(any_build):
    result = run("sh", "-c", '"$@" 2>&1', "sh", RUN, any_build, "failed_assert")
    lines = result.stdout.splitlines()
    assert lines[:2] == ["before assert 0", "before assert 1"]
    assert lines[2].endswith("thread: [1,0,0] Assertion `threadIdx.x == 0` failed.")
    assert lines[3:] == ["[synced 710]"]


def test_assert_follows_open_lines(kernels):
    result = run("sh", "-c", '"$@" 2>&1', "sh", RUN, kernels, "assert_in_line")
    assert result.stdout.startswith("T0 x T1 x /")


def test_dots_appear_while_the_kernel_runs(kernels):
    reads = timed_reads(RUN, kernels, "dots")
    assert "".join(text for _, text in reads) == "." * 8 + SYNCED
    assert [text for _, text in reads[:6]] == ["."] * 6


def test_text_of_a_hung_kernel_appears(kernels):
    (lead, first), (_, second) = timed_reads(RUN, kernels, "hang")
    assert (first, second) == ("before hang\n", SYNCED)
    assert lead > 1


def test_exit_reports_a_running_kernel():
    result = run(RUN, GPU / "kernels_cubin", "exit_while_running")
    assert (result.returncode, result.stdout) == (0, "before hang\n")
    assert "still running at exit" in result.stderr


def flood_line(i):
    return (
        f"{i} whole"
        if i % 3 == 0
        else str(i) + f" {'abcdefghijklmnopqrstuvwxyz'[i % 26 :]}" * (i % 4)
    )


def test_divergent_flood_arrives_whole_and_once(kernels):
    lines = output(RUN, kernels, "divergent_flood", 10_000).splitlines()
    assert len(lines) == 2_000_000
    assert not {flood_line(i) for i in range(2_000_000)}.symmetric_difference(lines)


def test_fault_in_a_flood_keeps_the_faulting_threads_line():
    result = run(RUN, GPU / "kernels_cubin", "fault_in_flood")
    assert (result.returncode, result.stderr) == (0, "700")
    delivered = flood_line(500_000) + "\n" in result.stdout
    assert delivered


def test_closed_pipe_raises_sigpipe():
    with start(RUN, GPU / "waits", "endless") as process:
        try:
            assert process.stdout.readline() == b"more\n"
            process.stdout.close()
            assert process.wait(timeout=30) == -signal.SIGPIPE
        finally:
            process.kill()


def test_graft_never_gives_stock_text(kernels):
    assert output(RUN, "--graft", "never", kernels, "pieces") == output(kernels, "pieces")


def test_graft_never_enlarges_the_fifo():
    text = output(RUN, "--graft=never", GPU / "kernels_cubin", "divergent_flood", 200)
    assert text.count("\n") == 40_000


def test_grouping_by_arrival_gives_stock_text():
    program = GPU / "kernels_cubin"
    assert output(RUN, "--grouping", "arrival", program, "pieces") == output(program, "pieces")
