"""Hosts that launch, fork, end and set options in less usual ways."""

import functools
import signal
import sys
import time

import pytest
from harness import BUILD, RUN, SOURCE, output, run, start
from opencl import HOST, Runtime
from opencl_cases import LAUNCH

WHOLE = r'printf("T%d\n", id);'
ROW = 'printf("%d ", id);'

# Has made `kernel`, which prints "T0" and "T1", and can launch() it.
PRELUDE = r"""
import os, sys
from ctypes import *
cl, P = CDLL("libOpenCL.so.1"), c_void_p
def make(name, *args):
    getattr(cl, name).restype = P
    return P(getattr(cl, name)(*args))
platform, device, two = P(), P(), c_size_t(2)
cl.clGetPlatformIDs(1, byref(platform), None)
cl.clGetDeviceIDs(platform, c_ulong(0xFFFFFFFF), 1, byref(device), None)
context = make("clCreateContext", None, 1, byref(device), None, None, None)
queue = make("clCreateCommandQueue", context, device, c_ulong(0), None)
source = c_char_p(rb'__kernel void k() { printf("T%d\n", (int)get_local_id(0)); }')
program = make("clCreateProgramWithSource", context, 1, byref(source), None, None)
cl.clBuildProgram(program, 0, None, None, None, None)
kernel = make("clCreateKernel", program, b"k", None)
def launch():
    cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(two), byref(two), 0, None, None)
    cl.clFinish(queue)
"""


def test_a_launch_from_a_command_buffer(pocl7):
    script = """
def call(name, *args):
    address = make("clGetExtensionFunctionAddressForPlatform", platform, name).value
    return CFUNCTYPE(P, *[P] * len(args))(address)(*args)
commands, size = call(b"clCreateCommandBufferKHR", 1, addressof(queue), 0, 0), addressof(two)
call(b"clCommandNDRangeKernelKHR", commands, 0, 0, kernel, 1, 0, size, size, 0, 0, 0, 0)
call(b"clFinalizeCommandBufferKHR", commands)
call(b"clEnqueueCommandBufferKHR", 0, 0, commands, 0, 0, 0)
cl.clFinish(queue)
os._exit(0)
"""
    assert output(RUN, sys.executable, "-c", PRELUDE + script, env=pocl7.env) == "T0\nT1\n"


def test_a_forked_child_has_no_statistics(pocl7):
    script = "launch()\nif os.fork() != 0: os.wait()"
    result = run(RUN, "--stats", sys.executable, "-c", PRELUDE + script, env=pocl7.env)
    assert (result.stdout, result.stderr.count("devprint: ")) == ("T0\nT1\n", 1)


@pytest.mark.parametrize("name", ["pocl7", "debian-pocl", "oclgrind"])
def test_capture_of_a_program_built_before_the_import(runtime, name):
    script = """
import devprint
with devprint.capture() as out:
    kernel(queue, (2,), (2,)).wait()
print(repr(out.text), flush=True)
with devprint.configure(prefix="> "):
    kernel(queue, (2,), (2,)).wait()
"""
    before = r"""
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = r'__kernel void k() { printf("T%d\n", (int)get_local_id(0)); }'
kernel = cl.Program(context, source).build().k
"""
    packages = SOURCE / ".deps/pyopencl"
    if not packages.is_dir():
        pytest.skip("pyopencl is not installed")
    env = runtime(name).env | {"PYTHONPATH": f"{packages}:{BUILD}/python"}
    assert output(sys.executable, "-c", before + script, env=env) == "'T0\\nT1\\n'\n> T0\n> T1\n"


@pytest.mark.parametrize("option", [["--max-lines", 1], ["--prefix", "{thread}"]])
def test_options_on_an_untapped_runtime_get_one_notice(runtime, option):
    cl = runtime("rusticl")
    steps = [*cl.kernel(WHOLE), *LAUNCH, *LAUNCH]
    if cl.stock(*steps).returncode != 0:
        pytest.skip("rusticl cannot run the kernel")
    [notice] = run(RUN, *option, HOST, *steps, env=cl.env).stderr.splitlines()
    assert notice.startswith("devprint: options have no effect")


def test_an_option_that_cannot_have_tags_gets_no_warning_of_interleaving(pocl7):
    steps = [*pocl7.kernel(WHOLE, "#undef printf"), *LAUNCH]
    [notice] = run(RUN, "--prefix", "{thread}", HOST, *steps, env=pocl7.env).stderr.splitlines()
    assert "blocks and threads are unknown, because it has #undef printf" in notice


def test_a_row_that_the_host_ends_is_a_line(cl):
    row = ["launch", 2, 2, "launch", 2, 2, "finish", "say", "\n"]
    options = ["--prefix", "> ", "--max-lines", 2]
    result = run(RUN, *options, HOST, *cl.kernel(ROW), *row * 3, env=cl.env)
    assert result.stdout == "> 0 1 0 1 \n" * 2 + "\n"
    assert "held back 1 line\n" in result.stderr


def test_options_reach_a_header_that_a_macro_names(pocl7):
    pocl7.file(f"void say(int id) {{ {WHOLE} }}", "named.h")
    kernel = pocl7.kernel("say(id);", '#define NAME "named.h"\n#include NAME')
    steps = ["options", f"-I {pocl7.folder}", *kernel, *LAUNCH]
    assert output(RUN, "--thread", 2, HOST, *steps, env=pocl7.env) == "T2\n"


def test_output_to_the_file_that_is_stdout(pocl7, tmp_path):
    steps = [*pocl7.kernel(WHOLE), "launch", 2, 2, "finish", "say", "done"]
    with (tmp_path / "log").open("w") as log:
        run(RUN, "--output", "/dev/stdout", HOST, *steps, env=pocl7.env, stdout=log)
    assert (tmp_path / "log").read_text() == "T0\nT1\ndone"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_held_text_survives_a_request_to_end(pocl7, tmp_path, number):
    cl = Runtime(pocl7.name, tmp_path)
    hang = "barrier(CLK_LOCAL_MEM_FENCE); while (((volatile __global char*)data)[0]) {}"
    first = 'if (id == 0) printf("running\\n"); barrier(CLK_LOCAL_MEM_FENCE);'
    steps = [*cl.kernel(f"{first} {ROW} {hang}"), *LAUNCH]
    default = functools.partial(signal.signal, number, signal.SIG_DFL)
    # The first run compiles, which installs LLVM's handlers.
    for _ in range(2):
        with start(RUN, HOST, *steps, env=cl.env, preexec_fn=default) as process:
            try:
                assert process.stdout.readline() == b"running\n"
                time.sleep(0.1)
                process.send_signal(number)
                assert process.communicate(timeout=10)[0] == b"0 1 2 3 "
            finally:
                process.kill()
        assert process.returncode == -number


def test_exit_from_a_handler_that_interrupts_a_write(pocl7):
    script = """
import signal
libc = CDLL(None)
libc.signal(signal.SIGPIPE, libc.exit)
launch()
libc.__cxa_atexit(cl.clFinish, queue, None)
reader, writer = os.pipe(); os.dup2(writer, 1); os.close(reader)
launch()
"""
    result = run(RUN, sys.executable, "-c", PRELUDE + script, env=pocl7.env, timeout=20)
    assert (result.returncode, result.stdout) == (signal.SIGPIPE, "T0\nT1\n")
