"""Whole lines, on each OpenCL runtime that needs no GPU."""

import re
import signal
import sys
from collections import Counter

import pytest
from harness import BUILD, LIBRARY, RUN, SOURCE, output, run
from opencl import HOST, STEP, assertions, lines
from opencl_cases import BUILD_ASSERT, LAUNCH, PAIR, PAIRS, TaggedRuntime

POCL_BUFFER = 16 << 20


class TestOnTheCpu(TaggedRuntime):
    pass


def test_16384_work_items(cl):
    assert lines(cl.output(*BUILD_ASSERT, "launch", 16384, 256, "finish")) == assertions(16384)


def test_a_line_is_not_continued_by_the_same_work_item_of_a_queued_launch(cl):
    opens = '__kernel void opens(__global char* data) { printf("[%d", (int)get_local_id(0)); }'
    both = ["kernel", "opens", "launch", 4, 4, "kernel", "k", "launch", 4, 4]
    text = cl.output(*cl.kernel(PAIR, opens), *both * 50, "finish")
    assert text == ("[0[1[2[3" + "\n".join(PAIRS) + "\n") * 50


def test_a_line_shared_in_a_loop_stays_as_it_was(cl):
    steps = [*cl.kernel('for (int n = 0; n < data[7] + 3; ++n) printf("%d.%d ", id, n);'), *LAUNCH]
    assert cl.output(*steps) == cl.stock(*steps).stdout != ""


def test_a_shared_line_is_filtered_and_labelled_by_work_item(cl):
    body = rf'printf("%d ", id); {STEP} if (id == 0) printf("\n");'
    program = [HOST, *cl.kernel(body), *LAUNCH]
    assert output(RUN, "--thread", 2, *program, env=cl.env) == "2 "
    assert (
        output(RUN, "--prefix", "{block}|{thread}|", *program, env=cl.env) == "0,0,0|?|0 1 2 3 \n"
    )


def test_every_runtime_numbers_groups_and_work_items_alike(cl):
    ids = ", ".join(
        f"(int)get_{kind}_id({axis})" for kind in ("group", "local") for axis in range(3)
    )
    steps = [*cl.kernel(f'printf("%d%d%d %d%d%d;", {ids});'), "launch", "4x9x8", "2x3x2", "finish"]
    assert output(RUN, "--block", 15, "--thread", 10, HOST, *steps, env=cl.env) == "112 021;"


@pytest.mark.parametrize("option", ["-w", "-cl-opt-disable"])
@pytest.mark.parametrize(
    "opening",
    ['printf("<%d", id);', 'if (data[1]) printf("<%d", id); else printf("%c%d", 60, id);'],
    ids=["call", "choice of calls"],
)
def test_a_barrier_in_a_branch(cl, opening, option):
    pair = PAIR.replace('printf("<%d", id);', opening)
    body = f'if (data[7]) {{ printf("line %d\\n", id); }} else {{ {pair} }} data[id + 9] = 1;'
    assert lines(cl.output("options", option, *cl.kernel(body), *LAUNCH)) == PAIRS


def test_an_unordered_queue(pocl7):
    steps = [*BUILD_ASSERT, "unordered-queue", *["launch", 32, 32] * 50, "finish"]
    assert lines(pocl7.output(*steps)) == assertions(32, launches=50)


def test_untagged_text_keeps_its_place(cl):
    opens = [*cl.kernel('printf("%d ", id);'), "launch", 4, 4]
    newline = cl.file(r'__kernel void k(__global char* data) { printf("\n"); }', "newline.cl")
    steps = [*opens, "source", newline, "build", "kernel", "k", "launch", 1, 1, "finish"]
    assert cl.output(*steps) == "0 1 2 3 \n"


def test_a_bad_conversion_cuts_off_no_tag(cl):
    body = r'printf("a"); printf("b%y"); printf("c%"); printf("d\n");'
    steps = [
        *cl.kernel(body, '#pragma clang diagnostic ignored "-Wformat"'),
        "launch",
        1,
        1,
        "finish",
    ]
    assert cl.output(*steps) == cl.stock(*steps).stdout != ""


@pytest.fixture
def pocl3(runtime):
    cl = runtime("debian-pocl")
    flood = cl.kernel(f'for (int n = 0; n < 300000; ++n) printf("{"." * 64}");')
    if len(cl.stock(*flood, "launch", 1, 1, "finish").stdout) != POCL_BUFFER:
        pytest.skip("this PoCL does not buffer its output")
    return cl


def test_a_full_buffer_is_reported(pocl3):
    kernel = pocl3.kernel(r'for (int n = 0; n < 9000000; ++n) printf("%c", 46), printf("\n");')
    result = pocl3.run(*kernel, "launch", 1, 1, "finish")
    assert result.stdout == ".\n" * (POCL_BUFFER // 2)
    assert re.fullmatch(r"devprint: OpenCL output was lost: .*\n", result.stderr)


@pytest.mark.parametrize("spare", [1, 20, 40, 8 << 20])
def test_tags_cost_none_of_the_text_that_fits_the_buffer(pocl3, spare):
    count, dots = divmod(POCL_BUFFER - spare, 4 * len("<0 0>\n"))
    body = f"""for (int n = 0; n < {count}; ++n) {{ {PAIR} {STEP} }}
      if (id == 3) for (int n = 0; n < {dots}; ++n) printf("%c", 46);"""
    result = pocl3.run(*pocl3.kernel(body), *LAUNCH)
    expected = Counter(
        {letter: count * n for letter, n in Counter("\n".join(PAIRS) + "\n").items()}
    )
    assert Counter(result.stdout) == expected + Counter("." * dots)
    assert re.fullmatch(r"devprint: an OpenCL launch's lines may interleave, .*\n", result.stderr)


def test_the_launch_after_a_full_buffer_has_whole_lines(pocl3):
    flood = f'if (get_global_size(0) == 1) for (int n = 0; n < 300000; ++n) printf("{"." * 64}");'
    kernel = pocl3.kernel(f"{flood} {STEP} {PAIR}")
    result = pocl3.run(*kernel, *["launch", 1, 1, "finish", *LAUNCH] * 3)
    assert result.stdout.replace(".", "").splitlines() == PAIRS * 3


def test_untagged_text_that_nearly_fills_the_buffer_gets_no_notice(pocl3):
    count = POCL_BUFFER // 16 - 1
    kernel = pocl3.kernel(rf'for (int n = 0; n < {count}; ++n) printf("%15d\n", 1);')
    assert len(pocl3.output(*kernel, "launch", 1, 1, "finish")) == 16 * count


def test_a_work_item_that_prints_alone_has_nearly_the_whole_buffer(pocl3):
    kernel = pocl3.kernel(f'for (int n = 0; n < {POCL_BUFFER - 64}; ++n) printf("%c", 46);')
    assert len(pocl3.output(*kernel, "launch", 1, 1, "finish")) == POCL_BUFFER - 64


@pytest.mark.parametrize("device", ["cpu", "basic"])
@pytest.mark.parametrize("option", ["-w", "-cl-opt-disable"])
def test_one_launch_cannot_fill_the_buffer_of_pocl7(pocl7, option, device):
    kernel = pocl7.kernel(f"for (int n = 0; n < 150000; ++n) {{ {PAIR} {STEP} }}")
    steps = ["options", option, *kernel, *LAUNCH]
    env = pocl7.env | {"POCL_DEVICES": device}
    assert output(RUN, HOST, *steps, env=env).splitlines() == PAIRS * 150000


def test_pocl7_runs_the_right_kernel_after_unloading_many(pocl7):
    """Each size of work-group is a library of its own. Loading one again needs no compiler."""
    kernel = pocl7.kernel('if (id == 0) printf("%d,", (int)get_local_size(0));')
    sizes = [*range(1, 140)] * 3
    launches = [word for size in sizes for word in ("launch", size, size, "finish")]
    assert pocl7.output(*kernel, *launches) == "".join(f"{size}," for size in sizes)


def test_a_program_that_ends_its_lines_has_the_whole_buffer(runtime):
    cl = runtime("debian-pocl")
    kernel = cl.kernel(r'for (int n = 0; n < 2000000; ++n) printf("%d\n", n % 2);')
    assert cl.output(*kernel, "launch", 1, 1, "finish") == "0\n1\n" * 1_000_000


def test_text_survives_a_fault_in_the_kernel(pocl7):
    fault = "*(volatile __global int*)(size_t)(data[7] + 8) = 1;"
    result = pocl7.run(*pocl7.kernel(f'{PAIR} {STEP} printf("[%d", id); {STEP} {fault}'), *LAUNCH)
    assert result.returncode == -signal.SIGSEGV
    assert result.stdout == "\n".join([*PAIRS, "[0[1[2[3"])


def test_text_survives_faults_on_many_threads(pocl7):
    fault = "*(volatile __global int*)(size_t)(data[7] + 8) = 1;"
    steps = [*pocl7.kernel(f'printf("last words\\n"); {fault}'), "launch", 64, 1, "finish"]
    for _ in range(10):
        result = pocl7.run(*steps)
        assert (result.returncode, set(result.stdout.splitlines())) == (
            -signal.SIGSEGV,
            {"last words"},
        )


def test_exit_does_not_wait_for_a_hung_kernel(pocl7):
    hang = "while (((volatile __global char*)data)[0]) {}"
    steps = [*pocl7.kernel(f'printf("waiting"); {hang}'), "launch", 1, 1, "sleep", 1500]
    result = pocl7.run(*steps)
    assert (result.returncode, result.stdout) == (0, "waiting")
    assert "had not finished at exit" in result.stderr


def test_arrival_order_adds_no_tags(pocl7):
    steps = [*pocl7.kernel(PAIR), *LAUNCH]
    text = output(RUN, "--grouping", "arrival", HOST, *steps, env=pocl7.env)
    assert text == pocl7.stock(*steps).stdout
    assert text.startswith("<0<1")


def test_an_unknown_runtime_is_not_tagged_but_is_flushed(runtime):
    cl = runtime("rusticl")
    steps = [*cl.kernel(PAIR), *LAUNCH]
    stock = cl.stock(*steps)
    if stock.returncode != 0:
        pytest.skip(f"rusticl cannot run the kernel: {stock.stderr}")
    result = cl.run(*steps, "say", "after", "kill")
    assert result.stdout == stock.stdout + "after"
    assert "devprint does not know how rusticl" in result.stderr


def test_oclgrind_as_a_preload_and_with_its_own_reports(runtime):
    cl = runtime("oclgrind")
    preloads = f"{LIBRARY}:/usr/lib/oclgrind/liboclgrind-rt.so"
    env = cl.env | {"LD_PRELOAD": preloads, "OCLGRIND_INST_COUNTS": 1}
    text = output(HOST, *cl.kernel(PAIR), *LAUNCH, env=env)
    assert [line for line in text.splitlines() if line.startswith("<")] == PAIRS
    assert re.search(r"^ +8 - call printf\(\)$", text, re.MULTILINE)


PYOPENCL = f"""
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = {"__kernel void k(void) { int id = get_local_id(0); " + PAIR + "}"!r}
def launch(items):
    cl.Program(context, source).build().k(queue, (items,), (4,)).wait()
"""


@pytest.fixture
def pyopencl(cl):
    packages = SOURCE / ".deps/pyopencl"
    if not packages.is_dir():
        pytest.skip("pyopencl is not installed")
    return cl.env | {"PYTHONPATH": f"{packages}:{BUILD}/python"}


def test_pyopencl_and_its_cache(pyopencl):
    python = [sys.executable, "-c", PYOPENCL + "print('host'); launch(4); print('done')"]
    for _ in range(2):
        assert output(RUN, *python, env=pyopencl).splitlines() == ["host", *PAIRS, "done"]
    assert "<0<1<2<3 0>" in run(*python, env=pyopencl).stdout


def test_pyopencls_cache_from_a_run_without_devprint(pyopencl, tmp_path):
    env = pyopencl | {"XDG_CACHE_HOME": tmp_path}
    python = [sys.executable, "-c", PYOPENCL + "launch(4)"]
    assert "<0<1<2<3 0>" in run(*python, env=env).stdout
    assert output(RUN, *python, env=env).splitlines() == PAIRS


def test_capture_without_the_preload(pyopencl):
    script = f"""{PYOPENCL}
import devprint
with devprint.capture() as out:
    launch(8)
print(sorted((line.block[0], line.thread, line.text) for line in out.lines))
"""
    expected = [(group, item, PAIRS[item]) for group in range(2) for item in range(4)]
    assert output(sys.executable, "-c", script, env=pyopencl) == f"{expected}\n"


def test_the_demo():
    if not (SOURCE / "build/examples/opencl_assert").exists():
        pytest.skip("the demo is not built")
    text = output(SOURCE / "scripts/demo", "--no-build")
    assert "mmmmaaaaiiiinnnn" in text
    assert all(f"\nmain.cu:21: assertion failed in work-item {item}\n" in text for item in range(4))
