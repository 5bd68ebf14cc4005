"""ROCm's real host code, with messages in place of a GPU."""

import re
import signal
import sys
import textwrap
from collections import Counter

import pytest
from harness import BUILD, LIBRARY, RUN, output, rocm_flood, run

PRELUDE = f"""
import ctypes, os, signal, subprocess, threading
from rocm import Gpu
libc = ctypes.CDLL(None)
gpu = Gpu()
gpu.launch()
hip = ctypes.CDLL(gpu.soname)
other = ctypes.CDLL({str(BUILD / "hip/libother_hip.so")!r})
def mark(): os.write(1, b"[mark]")
"""


def script(rocm, body, launcher=(RUN,)):
    return run(*launcher, sys.executable, "-c", PRELUDE + textwrap.dedent(body), env=rocm)


@pytest.fixture(params=["hostcall", "buffered"])
def mode(request, rocm):
    if request.param == "buffered" and rocm["ROCM_VERSION"] == 5:
        pytest.skip("ROCm 5.2 has no buffered mode")
    return f"buffered={request.param == 'buffered'}"


def test_a_line_is_written_at_once(rocm, mode):
    body = f'gpu.printf("a %d %s\\n", 1, "b", {mode}); mark()'
    assert script(rocm, body).stdout == "a 1 b\n[mark]"
    assert script(rocm, body, launcher=()).stdout == "[mark]a 1 b\n"


def test_stderr(rocm, mode):
    result = script(rocm, f'gpu.printf("out"); gpu.printf("e %d\\n", 1, stderr=True, {mode})')
    assert (result.stdout, result.stderr) == ("out", "e 1\n")


@pytest.mark.parametrize(
    ("end", "status"),
    [("os.abort()", -signal.SIGABRT), ("os.kill(os.getpid(), 9)", -9), ("os._exit(3)", 3)],
)
def test_a_crash_loses_no_line(rocm, end, status):
    result = script(rocm, f'gpu.printf("one\\ntwo %d\\n", 2); {end}')
    assert (result.returncode, result.stdout) == (status, "one\ntwo 2\n")


def test_a_fragment_waits_for_its_end_a_sync_or_exit(rocm):
    body = """
        gpu.printf("a"); mark(); gpu.printf("b\\nc"); mark()
        gpu.sync(); mark()
        gpu.printf("d")
    """
    assert script(rocm, body).stdout == "[mark]ab\n[mark]c[mark]d"


@pytest.mark.parametrize("name", ["libamdhip64", "libhsa-runtime64"])
def test_the_runtimes_abort_writes_the_fragment(rocm, name):
    # Calls abort as that library's own code does, through its table of imports.
    body = f"""
        span, *_, path = next(line for line in open("/proc/self/maps") if "{name}" in line).split()
        table = subprocess.check_output(["readelf", "-rW", path], text=True).splitlines()
        slot = next(int(line.split()[0], 16) for line in table if " abort@" in line)
        gpu.printf("last words")
        ctypes.CFUNCTYPE(None).from_address(int(span.split("-")[0], 16) + slot)()
    """
    result = script(rocm, body)
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "last words")


def test_host_text_keeps_its_order_and_its_buffering(rocm):
    body = """
        libc.puts(b"before"); gpu.printf("device\\n"); libc.puts(b"after")
        gpu.sync(); mark()
    """
    assert script(rocm, body).stdout == "before\ndevice\n[mark]after\n"


def test_exit_from_a_sigpipe_handler_does_not_hang(rocm):
    body = """
        libc.signal(signal.SIGPIPE, libc.exit)
        reader, writer = os.pipe(); os.dup2(writer, 1); os.close(reader)
        gpu.printf("line\\nfragment")
    """
    assert script(rocm, body).returncode == signal.SIGPIPE


def test_a_forked_child_does_not_repeat_a_fragment(rocm):
    body = """
        gpu.printf("once")
        if os.fork() == 0: libc.exit(0)
        os.wait()
    """
    assert script(rocm, body).stdout == "once"


@pytest.mark.parametrize("listeners", [1, 2])
def test_no_line_is_torn(rocm, listeners):
    program = rocm_flood(rocm["ROCM_VERSION"])
    lines = Counter(run(RUN, program, 200_000, listeners, "host").stdout.splitlines())
    assert lines.pop("host line") > 0
    assert lines.total() == 200_000
    assert not {f"dev text tid {i}" for i in range(200_000)}.symmetric_difference(lines)


STRING_CALLS = [
    ("[%10s] %i\n", "abc", 5),
    ("[%-20s|%9s] %i\n", "12345678", "", 5),
    ("[%*s] %s %i%%\n", 12, "a", "b", 5),
    ("[%.2s] and the rest: %i\n", "longer than a word", 5),
    ("[%.*s] and the rest: %i\n", 2, "longer than a word", 5),
    ("%s%s %i\n", "1234567", "12345678", 5),
]


def test_padded_and_cut_strings(rocm, mode):
    body = f"for call in {STRING_CALLS}: gpu.printf(*call, {mode})"
    expected = "".join(call[0] % call[1:] for call in STRING_CALLS)
    assert script(rocm, body).stdout == expected
    assert script(rocm, body, launcher=()).stdout != expected


def test_printf_returns_its_length_as_in_runtimes_without_the_fault(rocm):
    body = f"os.write(2, repr([gpu.printf(*call) for call in {STRING_CALLS}]).encode())"
    assert script(rocm, body).stderr == repr([len(call[0] % call[1:]) for call in STRING_CALLS])


def test_a_call_that_the_formatter_abandons_blocks_nobody(rocm):
    body = """
        listener = threading.Thread(target=gpu.printf, args=["100%\\n"])
        listener.start(); listener.join()
        gpu.sync(); mark()
        gpu.printf("50%"); gpu.sync(); gpu.printf("[%5s]\\n", "a")
    """
    assert script(rocm, body).stdout == "100[mark]50[    a]\n"


def test_every_wait_writes_the_fragment_and_keeps_its_result(rocm):
    hooked = output("nm", "-Dj", "--defined-only", LIBRARY).split()
    pattern = r"hip.*(Synchronize|Query|Memcpy|Memset|Free|Reset|Destroy|Unload|Unregister)"
    names = [name for name in hooked if re.match(pattern, name)]
    body = f"""
        for name in {names}:
            if hasattr(hip, name):
                gpu.printf(name)
                os.write(1, b"=%d " % hip[name](*[None] * 9))
    """
    text = script(rocm, body).stdout
    stock = script(rocm, body, launcher=()).stdout
    assert len(re.findall(r"hip\w+=\d+ ", text)) == text.count("=") > 40
    assert re.findall(r"=\d+", text) == re.findall(r"=\d+", stock)


def test_every_launch_that_the_runtime_exports_is_hooked(rocm):
    path = script(rocm, 'print(open("/proc/self/maps").read())').stdout
    runtime = re.search(r"/\S*libamdhip64\S*", path)[0]
    exported = re.sub(r"@\S*", "", output("nm", "-Dj", "--defined-only", runtime)).split()
    wanted = {
        name for name in exported if re.match(r"(_Z24)?hip.*(Launch|Synchronize|Query)", name)
    }
    assert wanted <= set(output("nm", "-Dj", "--defined-only", LIBRARY).split())


def test_get_proc_address(rocm):
    if rocm["ROCM_VERSION"] == 5:
        pytest.skip("ROCm 5 has no hipGetProcAddress")
    body = """
        for provider in hip, other:
            sync = ctypes.CFUNCTYPE(ctypes.c_int)()
            provider.hipGetProcAddress(b"hipDeviceSynchronize", ctypes.byref(sync), 603, None, None)
            if sync:
                gpu.printf("sync ")
                os.write(1, b"%d\\n" % sync())
    """
    assert script(rocm, body).stdout.endswith("sync 43\n")


def test_another_provider(rocm):
    body = """
        gpu.printf("a"); os.write(1, b"%d " % other.hipDeviceSynchronize())
        gpu.printf("b")
        for status in 600, 0:  # not ready, then success
            os.write(1, b"%d " % other.hipStreamQuery(ctypes.byref(ctypes.c_int(status))))
        show = lambda *words: os.write(1, b"%d " % words[-1])
        number = ctypes.c_long
        gpu.printf("c"); other.hipLaunchHostFunc(None, ctypes.CFUNCTYPE(None, number)(show), 7)
        callback = ctypes.CFUNCTYPE(None, number, ctypes.c_int, number)(show)
        for _ in range(2):
            gpu.printf("d"); other.hipStreamAddCallback(1, callback, 8, 0)
    """
    assert script(rocm, body).stdout == "a42 600 b0 c7 d8 d8 "


def test_a_linked_call_reaches_another_provider():
    load = f"ctypes.CDLL({str(BUILD / 'hip/libother_hip.so')!r})"
    call = f"import ctypes; {load}; print(ctypes.CDLL(None).hipDeviceSynchronize())"
    assert output(RUN, sys.executable, "-c", call) == "42\n"
