"""devprint.capture(), with the preload and without."""

import sys
import textwrap

import pytest
from harness import BUILD, GPU, RUN, output, run


@pytest.fixture(params=[[RUN], []], ids=["preloaded", "attached_late"])
def launcher(request):
    return request.param


@pytest.fixture
def script(launcher, rocm):
    def run_script(body):
        code = (
            "import devprint, logging, threading\nfrom rocm import Gpu\ngpu = Gpu()\ngpu.sync()\n"
        )
        return output(*launcher, sys.executable, "-c", code + textwrap.dedent(body), env=rocm)

    return run_script


def test_text_and_lines(script):
    text = script("""
        with devprint.capture() as out:
            print("host"); gpu.flood("\\xe9", 2); gpu.printf(b"open \\xff")
        gpu.flood("after", 1)
        assert out.text == "dev \\xe9 tid 0\\ndev \\xe9 tid 1\\nopen \\ufffd", out.text
        assert out.lines == [(text, None, None, None) for text in out.text.split("\\n")]
    """)
    assert text == "host\ndev after tid 0\n"


def test_nesting(script):
    text = script("""
        with devprint.capture() as outer:
            gpu.printf("a\\n")
            with devprint.capture() as inner:
                gpu.printf("b\\n")
            gpu.printf("c\\n")
        print(outer.text.split(), inner.text.split())
    """)
    assert text == "['a', 'c'] ['b']\n"


def test_lines_stream_before_any_sync(script):
    text = script("""
        seen = threading.Event()
        with devprint.capture(lambda line: (print(line.text), seen.set()), keep=False) as out:
            gpu.printf("early\\n")
            print(seen.wait(30))
        print(repr(out.text))
    """)
    assert text == "early\nTrue\n''\n"


def test_logger(script):
    text = script("""
        logging.basicConfig(level="INFO", filename="/dev/stdout", format="%(gpu_block)s %(message)s")
        with devprint.capture(logging.getLogger("gpu")):
            gpu.printf("100%% %s\\n", "%d")
    """)
    assert text == "None 100% %d\n"


def test_a_failing_callback_raises_at_the_end_and_loses_nothing(script):
    text = script("""
        try:
            with devprint.capture(lambda line: 1 / 0) as out:
                gpu.flood("x", 3)
        except ZeroDivisionError:
            print(len(out.lines))
    """)
    assert text == "3\n"


@pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")
def test_origins_of_a_driver_loaded_after_the_start(launcher):
    code = f"""
import devprint
from ctypes import *
with devprint.capture() as out:
    cuda, context, module, function = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p()
    cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuModuleLoad(byref(module), {bytes(GPU / "module.cubin")!r})
    cuda.cuModuleGetFunction(byref(function), module, b"pieces")
    cuda.cuLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, None, None, None)
print([tuple(line) for line in out.lines])
"""
    env = {"LD_LIBRARY_PATH": BUILD / "simulated", "PYTHONPATH": BUILD / "python"}
    result = run(*launcher, sys.executable, "-c", code, env=env)
    expected = [("T0: ok", 0, (0, 0, 0), 0), ("T1: ok", 0, (0, 0, 0), 1)]
    assert (result.stdout, result.stderr) == (f"{expected}\n", "")
