"""CuPy and Triton in Python's streams, and in a real ipykernel."""

import importlib.util
import json
import sys

import pytest
from harness import BUILD, RUN, SOURCE, output

pytestmark = pytest.mark.usefixtures("nvidia")

CUPY = r'''
import cupy
def kernel(name):
    return cupy.RawKernel(r"""extern "C" __global__ void NAME() {
      printf("NAME %d", threadIdx.x); printf(" ok\n");
    }""".replace("NAME", name), name)
def show(launch):
    print("before"); launch(); cupy.cuda.Device().synchronize(); print("after")
'''
TRITON = """
import torch, triton, triton.language as tl
@triton.jit
def values():
    tl.device_print("x", tl.program_id(0) * 128 + tl.arange(0, 128))
"""


def whole(name):
    return f"before\n{name} 0 ok\n{name} 1 ok\nafter\n"


def need(*packages):
    for package in packages:
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed")


def open_notebook(preload):
    need("cupy", "triton", "ipykernel")
    from notebook import kernel_environment, start_notebook

    return start_notebook(kernel_environment(), preload)


def check_triton(notebook):
    notebook.run(TRITON)
    text = notebook.run("values[(500,)](); torch.cuda.synchronize(); print('after')")
    assert text.endswith("\nafter\n")
    assert sorted(int(line.split()[-1]) for line in text.splitlines()[:-1]) == list(range(64_000))


def test_order_redirection_and_capture_in_a_pipe():
    need("cupy")
    code = """
import contextlib, io, devprint
show(lambda: kernel("a")((1,), (2,), ()))
with contextlib.redirect_stdout(io.StringIO()) as out:
    show(lambda: kernel("b")((1,), (2,), ()))
print(out.getvalue(), end="")
with devprint.capture() as out:
    kernel("c")((1, 2), (1,), ())
print(sorted(map(tuple, out.lines)))
"""
    text = output(RUN, sys.executable, "-c", CUPY + code, env={"PYTHONPATH": BUILD / "python"})
    origins = [("c 0 ok", 0, (0, y, 0), 0) for y in range(2)]
    assert text == f"{whole('a')}{whole('b')}{origins}\n"


@pytest.mark.parametrize("preload", [True, False], ids=["preload", "load_ext"])
def test_before_cuda_starts(preload):
    with open_notebook(preload) as notebook:
        notebook.run("import torch" + CUPY)
        assert preload or notebook.run("%load_ext devprint") == ""
        for _ in range(20):
            assert notebook.run("show(lambda: kernel('a')((1,), (2,), ()))") == whole("a")
        check_triton(notebook)


def test_load_ext_after_cuda_has_started():
    with open_notebook(False) as notebook:
        notebook.run(
            CUPY + "import torch; torch.ones(1).cuda(); old = kernel('old'); old.compile()"
        )
        outputs = notebook.outputs("%load_ext devprint")
        assert outputs["stderr"].startswith("devprint: CUDA has already started")
        assert outputs["stderr"].count("\n") == 1
        for _ in range(20):
            stock = notebook.run("show(lambda: old((1,), (2,), ()))")
            assert stock == "before\nold 0old 1 ok\n ok\nafter\n"
            assert notebook.run("show(lambda: kernel('fresh')((1,), (2,), ()))") == whole("fresh")
        check_triton(notebook)


def test_the_example_notebook():
    cells = json.loads((SOURCE / "examples/notebook.ipynb").read_text())["cells"]
    with open_notebook(False) as notebook:
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        text = "".join(map(notebook.run, [*code, "print(len(out.lines))"]))
    lines = "".join(f"thread {i}: square {i * i}\n" for i in range(4))
    assert text == f"before\n{lines}after\n4\n"
