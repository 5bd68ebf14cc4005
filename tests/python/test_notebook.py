"""A real ipykernel over ROCm's real formatter."""

import re
import stat
from pathlib import Path

import pytest
from harness import BUILD

pytest.importorskip("jupyter_client")
from notebook import kernel_environment, start_notebook

SETUP = """
import os, threading, time
from rocm import Gpu
gpu, holding = Gpu(), Gpu(hold_gil=True)
gpu.sync();
"""


@pytest.fixture(params=["7", "6.17"])
def env(request, newest_rocm, tmp_path):
    return kernel_environment(request.param, newest_rocm | {"TMPDIR": tmp_path})


@pytest.fixture(params=["preload", "load_ext"])
def start(request, env):
    def open_notebook(*options):
        with start_notebook(env, request.param == "preload", *options) as notebook:
            notebook.run(SETUP)
            if request.param == "load_ext":
                notebook.run("%load_ext devprint")
            yield notebook

    return open_notebook


@pytest.fixture
def notebook(start):
    yield from start()


@pytest.fixture(params=[[], ["--IPKernelApp.capture_fd_output=False"]], ids=["fd", "no_fd"])
def any_notebook(request, start):
    yield from start(*request.param)


def lines(text, count):
    return "".join(f"dev {text} tid {i}\n" for i in range(count))


def test_a_thousand_cells(any_notebook):
    ways = [
        "gpu.flood('{}', 2)",
        "holding.flood('{}', 2)",
        "t = threading.Thread(target=gpu.flood, args=['{}', 2]); t.start(); t.join()",
    ]
    for cell in range(1000):
        code = f"print('before'); {ways[cell % 3].format(cell)}; print('after')"
        assert any_notebook.run(code) == f"before\n{lines(cell, 2)}after\n"


def test_many_non_ascii_lines_with_the_gil_held(notebook):
    intact = notebook.run("holding.flood('héllo ✓', 100_000)") == lines("héllo ✓", 100_000)
    assert intact


def test_a_flood_is_cut_short_and_kept_whole_in_a_private_file(notebook):
    text = notebook.run("holding.flood('x' * 40, 1_000_000); print('end')")
    shown, path = re.fullmatch(r"(.*)\ndevprint: .* it is in (\S+)\nend\n", text, re.S).groups()
    whole = lines("x" * 40, 1_000_000)
    is_whole = whole.startswith(shown) and Path(path).read_text() == whole
    assert is_whole
    assert len(shown) > 2_500_000
    assert stat.S_IMODE(Path(path).stat().st_mode) == 0o600
    assert notebook.run("gpu.flood('next', 1)") == lines("next", 1)


def test_cell_magic_capture_and_stderr(notebook):
    assert notebook.run("%%capture kept\nprint('a'); gpu.flood('x', 1); print('b')") == ""
    assert notebook.run("print(kept.stdout, end='')") == f"a\n{lines('x', 1)}b\n"
    outputs = notebook.outputs(r"gpu.launch(); gpu.printf(b'bad \xff\n', stderr=True);")
    assert outputs == {"stderr": "bad \ufffd\n"}


def test_a_hung_kernel_shows_its_line_and_can_be_interrupted(notebook):
    messages = notebook.messages(r"gpu.launch(); gpu.printf('stuck\n'); time.sleep(1000)")
    assert next(messages)[1:] == ("stdout", "stuck\n")
    notebook.manager.interrupt_kernel()
    assert [text for *_, text in messages] == ["KeyboardInterrupt: "]
    assert notebook.run("gpu.flood('x', 1)") == lines("x", 1)


def test_fork_and_shutdown(notebook):
    code = """
import multiprocessing, warnings
warnings.simplefilter("ignore")
gpu.launch(); gpu.printf("parent\\n")
child = multiprocessing.get_context("fork").Process(target=gpu.flood, args=["child", 1])
child.start(); child.join()
assert child.exitcode == 0
time.sleep(0.5)
"""
    assert sorted(notebook.run(code).splitlines()) == ["dev child tid 0", "parent"]
    process = notebook.manager.provisioner.process
    notebook.manager.shutdown_kernel()
    assert process.wait(30) == 0


def test_a_child_does_not_repeat_text_that_the_notebook_has_yet_to_send(notebook):
    code = """
import sys, warnings
warnings.simplefilter("ignore")
gpu.launch(); gpu.printf("parent\\n"); gpu.sync()
if (child := os.fork()) == 0:
    print("child", flush=True)
    os._exit(0)
os.waitpid(child, 0)
time.sleep(0.5)
"""
    assert sorted(notebook.run(code).splitlines()) == ["child", "parent"]


def test_a_wait_whose_address_was_taken_before_load_ext(env):
    with start_notebook(env, False) as notebook:
        notebook.run(SETUP + "\nimport ctypes; sync = ctypes.CDLL(gpu.soname).hipDeviceSynchronize")
        text = notebook.run("%load_ext devprint\ngpu.printf('open '); sync(); print('host')")
        assert text == "open host\n"


def test_preload_from_a_kernelspecs_env(env):
    with start_notebook(env | {"LD_PRELOAD": str(BUILD / "lib/libdevprint.so")}, False) as notebook:
        assert notebook.run(SETUP + "gpu.flood('x', 1); print('b')") == lines("x", 1) + "b\n"
        assert notebook.run("%load_ext devprint\ngpu.flood('y', 1)") == lines("y", 1)


def test_options_apply_from_the_cell_that_sets_them(notebook):
    assert notebook.run("gpu.printf('a\\n'); gpu.sync();") == "a\n"
    assert notebook.run("import devprint; devprint.configure(prefix='> ', dedupe=True)") == ""
    assert notebook.run("gpu.printf('a\\na\\n'); gpu.sync(); print('host')") == "> a [x2]\nhost\n"
    texts = notebook.outputs("with devprint.configure(max_lines=1): gpu.flood('x', 5)")
    assert texts["stdout"] == "> dev x tid 0\n"
    assert texts["stderr"].endswith("devprint: --max-lines held back 4 lines\n")
