"""What a Python process shows when a signal ends it, and when it survives one."""

import signal
import sys
import textwrap

import pytest
from harness import RUN, run

# Python's own reader gets no turn, as the GIL is never released.
PRELUDE = """
import ctypes, faulthandler, io, os, resource, signal, sys
from rocm import Gpu
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setswitchinterval(100)
gpu, libc = Gpu(hold_gil=True), ctypes.PyDLL(None)
def handled(): return next(line for line in open("/proc/self/status") if "SigCgt" in line)
"""


def script(rocm, body):
    return run(RUN, sys.executable, "-c", PRELUDE + textwrap.dedent(body), env=rocm)


@pytest.mark.parametrize("redirect", ["", "sys.stdout = io.StringIO()"])
@pytest.mark.parametrize(
    ("before", "end", "status"),
    [
        ("", "libc.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM),
        ("", "libc.abort()", -signal.SIGABRT),
        ("", "libc.exit(3)", 3),
        ("faulthandler.enable()", "libc.strlen(None)", -signal.SIGSEGV),
        ("", "faulthandler.enable(); libc.strlen(None)", -signal.SIGSEGV),
    ],
)
def test_queued_and_open_text_reaches_the_descriptor(rocm, redirect, before, end, status):
    body = f"""
        {redirect}
        {before}
        gpu.launch(); gpu.printf("line\\n"); gpu.printf("open")
        {end}
    """
    result = script(rocm, body)
    assert (result.returncode, result.stdout) == (status, "line\nopen")
    assert ("Fatal Python error" in result.stderr) == (status == -signal.SIGSEGV)


@pytest.mark.parametrize("launcher", [[RUN], []], ids=["preloaded", "late"])
@pytest.mark.parametrize(
    ("end", "status"),
    [
        ("os._exit(3)", 3),
        ("signal.signal(15, signal.SIG_DFL); signal.raise_signal(15)", -signal.SIGTERM),
    ],
)
def test_python_sees_the_default_action_and_ends_abruptly(rocm, launcher, end, status):
    body = f"""
        import devprint; devprint.configure()
        gpu.launch(); gpu.printf("line\\n"); gpu.printf("open")
        os.write(2, b"%d" % ctypes.pythonapi.PyOS_getsig(signal.SIGTERM))
        {end}
    """
    result = run(*launcher, sys.executable, "-c", PRELUDE + textwrap.dedent(body), env=rocm)
    assert (result.returncode, result.stdout, result.stderr) == (status, "line\nopen", "0")


def test_keyboard_interrupt_leaves_text_to_python(rocm):
    body = """
        sys.stdout = text = io.StringIO()
        gpu.launch(); gpu.printf("line\\n"); gpu.printf("open")
        try:
            libc.kill(os.getpid(), signal.SIGINT)
        except KeyboardInterrupt:
            gpu.sync()
            os.write(2, text.getvalue().encode())
    """
    result = script(rocm, body)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "line\nopen")


def test_a_launch_that_prints_nothing_installs_no_handler(rocm):
    body = """
        gpu.sync(); before = handled()
        gpu.launch(); gpu.sync(); print(handled() == before, flush=True)
        gpu.printf("text\\n"); print(handled() == before, flush=True)
    """
    assert script(rocm, body).stdout.split() == ["True", "text", "False"]
