"""The headers' calls made by host code, which share all but the transport with a kernel's."""

import json
import sys

import pytest
from harness import BUILD, GPU, RUN, output, run
from library_cases import MISSING_LIBRARY, VALUES, differences_from_libcxx

needs_nvcc = pytest.mark.skipif(not (GPU / "formats").exists(), reason="CUDA is not built")


@needs_nvcc
@pytest.mark.parametrize("program", ["values_cubin", "values_ptx_20"])
@pytest.mark.parametrize("scenario", VALUES)
def test_text(program, scenario):
    result = run(RUN, GPU / program, scenario, "host")
    out, err = VALUES[scenario]
    assert (result.stdout, result.stderr) == (out, err.replace("WHO", "host"))


@needs_nvcc
def test_generated_formats_equal_libcxx():
    if not (GPU / "format_cases").exists():
        pytest.skip("libc++ is not installed")
    accepted, differences = differences_from_libcxx("host")
    assert differences[:20] == []
    assert accepted > 25000


@needs_nvcc
def test_level_filters_logs():
    result = run(RUN, "--level", "warn", GPU / "values_cubin", "logs", "host")
    assert [line.split()[0] for line in result.stderr.splitlines()] == ["[warn]", "[error]"]


@needs_nvcc
def test_without_the_library_there_is_one_message():
    result = run(GPU / "values_cubin", "scalars", "host")
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith(MISSING_LIBRARY)
    assert result.stderr.count("\n") == 1


def test_c_api():
    result = run(RUN, GPU / "c_api")
    assert result.stdout.splitlines() == [
        *["5050", "1", "1", "6050"],
        "first got 'one' (3 bytes, descriptor 1, thread -1)",
        "second got 'two' (3 bytes, descriptor 1, thread -1)",
        "second got 'three' (5 bytes, descriptor 1, thread -1)",
        "four",
        "at exit got 'five' (4 bytes, descriptor 1, thread -1)",
    ]
    causes = ["a subscriber already", "over 32 bytes", "4 bytes and of 8", "no subscriber took"]
    assert all(map(str.__contains__, result.stderr.splitlines(), causes))
    assert len(result.stderr.splitlines()) == len(causes)


def test_c_api_fails_without_the_library():
    result = run(GPU / "c_api")
    assert result.returncode == 3
    assert result.stderr.startswith(MISSING_LIBRARY)


def python(script, *launcher):
    setup = f"import ctypes, devprint\nsender = ctypes.CDLL({str(GPU / 'libsender.so')!r})\n"
    env = {"PYTHONPATH": BUILD / "python"}
    return output(*launcher, sys.executable, "-c", setup + script, env=env)


@pytest.mark.parametrize("launcher", [[], [RUN]], ids=["imported", "preloaded"])
def test_python_receives_values_in_order(launcher):
    script = """
got = []
with devprint.subscribe("numbers", "i", got.append):
    sender.send_values(0, 50000)
print(got == list(range(50000)))
devprint.subscribe("numbers", "hh", print)
sender.send_values(0x20001, 1)
"""
    assert python(script, *launcher) == "True\n(1, 2)\n"


def test_a_callback_or_a_forked_child_can_end_a_subscription():
    assert python("print(sender.take_three_values())", RUN) == "6\n"


@needs_nvcc
def test_host_logs_keep_their_level():
    result = run(RUN, "--format", "jsonl", GPU / "values_cubin", "logs", "host")
    levels = [json.loads(line)["level"] for line in result.stderr.splitlines()]
    assert levels == ["debug", "info", "warn", "error"]


def test_python_callbacks_error_is_raised_and_loses_no_other_value():
    script = """
got = []
try:
    with devprint.subscribe("numbers", "i", lambda value: got.append(6 // value)):
        try:
            devprint.subscribe("numbers", "i", print)
        except RuntimeError as error:
            print(error)
        sender.send_values(-1, 4)
except ZeroDivisionError:
    print(got)
"""
    redirected = "import os; os.dup2(os.open(os.devnull, os.O_WRONLY), 2)\n" + script
    assert python(redirected) == "channel 'numbers' has a subscriber already\n[-6, 6, 3]\n"


def test_host_text_keeps_its_order_with_python_and_is_captured():
    script = """
print("one")
with devprint.capture() as captured:
    sender.print_line(b"two")
sender.print_line(b"three")
print(repr(captured.text))
"""
    assert python(script) == "one\nthree\n'two\\n'\n"
