"""devprint.configure() and stats(), with the preload and without."""

import json
import re
import sys
import textwrap

import pytest
from harness import BUILD, GPU, RUN, run

pytestmark = pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")

# On the simulated driver, launch() has each thread print "T0: ok", "T1: ok" and so on.
PRELUDE = f"""
import devprint, pathlib
from ctypes import *
devprint.configure()
cuda, context, module, function = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p()
cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoad(byref(module), {bytes(GPU / "module.cubin")!r})
cuda.cuModuleGetFunction(byref(function), module, b"pieces")
def launch(threads=2, sync=True):
    cuda.cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, None, None, None)
    if sync:
        cuda.cuCtxSynchronize()
"""
SIMULATED = {"LD_LIBRARY_PATH": BUILD / "simulated", "PYTHONPATH": BUILD / "python"}


@pytest.fixture(params=[[RUN], []], ids=["preloaded", "attached_late"])
def script(request, tmp_path):
    def run_script(body, **env):
        code = PRELUDE + textwrap.dedent(body)
        result = run(*request.param, sys.executable, "-c", code, env=SIMULATED | env, cwd=tmp_path)
        assert result.returncode == 0, result
        return result.stdout, result.stderr

    return run_script


def test_filters_change_after_kernels_have_run(script):
    assert script("""
        launch()
        devprint.configure(thread=range(2, 4)); launch(8)
        devprint.configure(thread=(5, 0, "*")); launch(8)
        devprint.configure(block=1); launch(8)
        devprint.configure(block=None, thread=None); launch(1)
    """) == ("T0: ok\nT1: ok\nT2: ok\nT3: ok\nT5: ok\nT0: ok\n", "")


def test_a_kernel_in_flight_keeps_the_options_of_its_launch(script):
    assert script("""
        launch(1, sync=False)
        with devprint.configure(prefix="> "):
            launch(1, sync=False)
        launch(1)
    """) == ("T0: ok\n> T0: ok\nT0: ok\n", "")


def test_none_goes_back_to_the_environment(script):
    body = """
        devprint.configure(prefix=""); launch(1)
        devprint.configure(prefix=None); launch(1)
    """
    assert script(body, DEVPRINT_PREFIX="env ") == ("T0: ok\nenv T0: ok\n", "")


def test_a_bad_option_raises_and_changes_nothing(script):
    out, _ = script("""
        for bad in ({"level": "loud"}, {"colour": 1}, {"max_lines": 1.5}, {"output": "a\\0b"}):
            try:
                devprint.configure(prefix="> ", **bad)
            except ValueError as error:
                print(error)
        launch(1)
    """)
    level, name, number, path, line = out.splitlines()
    assert level == "level: 'loud' is not one of trace, debug, info, warn, error"
    assert name.startswith("'colour' is not one of the options prefix, block, thread")
    assert number.startswith("max_lines: '1.5' is not a whole number")
    assert "null byte" in path
    assert line == "T0: ok"


@pytest.mark.parametrize("bad", ["output=sys.stderr", "output=False", "prefix=False"])
def test_text_options_take_only_text(bad, tmp_path):
    code = f"import devprint, sys; devprint.configure({bad})"
    result = run(sys.executable, "-c", code, env=SIMULATED, cwd=tmp_path)
    assert re.search(r"ValueError: \w+: .* is not a string, bytes or a path", result.stderr)


def test_max_lines_reports_at_the_end_of_its_block(script):
    out, err = script("""
        for threads in (3, 4):
            with devprint.configure(max_lines=1):
                launch(threads)
    """)
    assert out == "T0: ok\n" * 2
    assert re.findall(r"held back (\d+) lines", err) == ["2", "3"]


def test_json_to_a_file(script, tmp_path):
    body = "devprint.configure(format='jsonl', output=pathlib.Path('gpu.{device}')); launch()"
    assert script(body) == ("", "")
    objects = map(json.loads, (tmp_path / "gpu.0").read_text().splitlines())
    assert [(line["thread"][0], line["text"]) for line in objects] == [(0, "T0: ok"), (1, "T1: ok")]


def test_capture_gets_what_would_be_shown_whatever_the_output(script):
    assert script("""
        devprint.configure(prefix="> ", thread=1, output="stderr")
        with devprint.capture() as out:
            launch()
        print([tuple(line) for line in out.lines])
        launch()
    """) == ("[('> T1: ok', 0, (0, 0, 0), 1)]\n", "> T1: ok\n")


def test_stats_on_demand_and_at_exit(script):
    out, err = script("devprint.configure(stats=True); launch(3); print(devprint.stats(), end='')")
    assert ": 3 lines, 21 bytes, 0 stalls\n" in err
    assert f"1 module from {GPU}/module.cubin: grafted\n" in err
    assert out == "T0: ok\nT1: ok\nT2: ok\n" + err
