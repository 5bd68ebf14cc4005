"""A process that dies shows what stock shows, on a simulated driver and on the real one."""

import contextlib
import os
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from signal import SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGSEGV, SIGTERM, SIGUSR1

import pytest
from harness import BUILD, GPU, LIBRARY, RUN, output, run, start

pytestmark = pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")

PROGRAM = GPU / "dying"
TEXT = "warp 0 waits... warp 1 is stuck\nwarp 2 waits... "


@pytest.fixture(params=["simulated", "nvidia"])
def env(request):
    if request.param == "simulated":
        return {"LD_LIBRARY_PATH": BUILD / "simulated"}
    request.getfixturevalue("nvidia")
    return {}


def plain_signals():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in SIGINT, SIGQUIT, SIGHUP:  # a shell's background jobs ignore these
        signal.signal(number, signal.SIG_DFL)


def end(launcher, scenario, number, **options):
    """The status, stdout and last words of a scenario that gets a signal once it is ready."""
    command = [*launcher, PROGRAM, scenario, GPU / "hang.cubin"]
    with start(*command, preexec_fn=plain_signals, bufsize=0, **options) as process:
        try:
            assert process.stderr.readline() == b"ready\n"
            if number is not None:
                time.sleep(0.05)
                process.send_signal(number)
            out, err = process.communicate(timeout=10)
        finally:
            process.kill()
    said = [line for line in err.decode().splitlines() if not line.startswith("devprint: ")]
    return process.returncode, (out or b"").decode(), said


def check_both(env, scenario, number, expected):
    with ThreadPoolExecutor() as pool:
        stock, ours = pool.map(lambda by: end(by, scenario, number, env=env), ([], [RUN]))
    assert ours == stock == expected


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGSEGV])
def test_default_action(env, number):
    check_both(env, "waits", number, (-number, TEXT, []))


@pytest.mark.parametrize(
    ("scenario", "number", "status"),
    [
        ("aborts", None, -SIGABRT),
        ("faults", None, -SIGSEGV),
        ("reports_fault", None, 5),
        ("gives_up_on_fault", None, -SIGSEGV),
        ("holds_stdout", None, -SIGTERM),
        ("holds_malloc", None, -SIGTERM),
        ("holds_our_lock", SIGTERM, -SIGTERM),
        ("suspended", SIGTERM, -SIGTERM),
        ("handler_quits", SIGTERM, 5),
        ("handler_exits", SIGTERM, 5),
        ("handler_raises", SIGTERM, -SIGTERM),
        ("one_shot_handler", SIGTERM, -SIGTERM),
        ("later_handler_restores", SIGTERM, -SIGTERM),
        ("later_handler_chains", SIGTERM, 5),
        ("later_handler_defers", SIGTERM, -SIGTERM),
        ("later_handler_only_over_default", SIGTERM, 5),
        ("later_handler_raises", SIGUSR1, -SIGUSR1),
        ("later_handler_quits_quickly", SIGALRM, 5),
        ("later_one_shot_handler_of_fault", None, -SIGSEGV),
        ("later_handler_of_abort_returns", None, -SIGABRT),
        ("reports_fault_in_detail", None, 5),
        ("quits", None, 5),
        ("exits_with_our_lock", SIGALRM, 5),
    ],
)
def test_other_ends(env, scenario, number, status):
    check_both(env, scenario, number, (status, TEXT, []))


@pytest.mark.parametrize(
    ("scenario", "seen"), [("ignores_and_blocks", SIGINT), ("child_dies", SIGABRT)]
)
def test_signals_that_do_not_end_the_process(env, scenario, seen):
    check_both(env, scenario, None, (-SIGTERM, TEXT, [str(int(seen))]))


def test_the_program_and_its_children_read_back_their_own_actions(env):
    stock, ours = (end(by, "reads_actions", None, env=env) for by in ([], [RUN]))
    assert ours == stock
    assert stock[:2] == (-SIGTERM, TEXT)


def test_a_fault_that_address_sanitizer_reports(env):
    runtime = output("gcc", "-print-file-name=libasan.so").strip()
    if not os.path.isabs(runtime) or "SANITIZER_PRELOAD" in os.environ:
        pytest.skip("needs GCC's AddressSanitizer, and no other")
    env = env | {"ASAN_OPTIONS": "verify_asan_link_order=0:protect_shadow_gap=0:exitcode=5"}
    # It comes after devprint, as in a program that is linked with it.
    for preloads in runtime, f"{LIBRARY}:{runtime}":
        status, text, said = end([], "faults", None, env=env | {"LD_PRELOAD": preloads})
        assert (status, text, "AddressSanitizer: SEGV" in "".join(said)) == (5, TEXT, True)


def test_a_repaired_fault_leaves_lines_open(env):
    status, text, _ = end([RUN], "repairs_fault", None, env=env)
    before, _, after = text.partition("[repaired]\n")
    assert (status, before + after) == (-SIGTERM, TEXT)
    assert after.endswith("warp 2 waits... ")


@pytest.mark.parametrize("pipe", ["full", "closed"])
def test_a_bad_pipe_neither_delays_death_nor_changes_it(env, pipe):
    reader, writer = os.pipe()
    with open(reader, "rb") as kept, open(writer, "wb") as stdout:
        os.set_blocking(writer, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writer, bytes(4096))
        os.set_blocking(writer, True)
        command = [RUN, PROGRAM, "waits", GPU / "hang.cubin"]
        with start(*command, env=env, stdout=stdout) as process:
            try:
                assert process.stderr.readline() == b"ready\n"
                process.terminate()
                if pipe == "closed":
                    time.sleep(0.2)
                    kept.close()
                assert process.wait(timeout=2.5) == -SIGTERM
            finally:
                process.kill()


def test_no_handler_or_thread_without_a_launch_that_prints(env):
    command = [PROGRAM, "footprint", GPU / "silent.cubin"]
    assert output(RUN, *command, env=env) == output(*command, env=env)


@pytest.mark.parametrize("target", ["full disk", "closed pipe"])
def test_a_write_error_reaches_ferror(env, target):
    command = [PROGRAM, "checks_stdout", GPU / "module.cubin"]
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
        stdout = full if target == "full disk" else pipe
        stock, ours = (run(*by, *command, env=env, stdout=stdout) for by in ([], [RUN]))
    assert ours.returncode == stock.returncode == 1
    notice = "devprint: device output is being lost: No space left on device\n"
    assert ours.stderr == (notice if target == "full disk" else "")
    assert run(RUN, *command, env=env).returncode == 0
