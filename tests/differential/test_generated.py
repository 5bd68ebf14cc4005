"""Generated kernels print, compute, converge and run as fast under devprint as bare."""

import statistics
from itertools import zip_longest

import pytest
from generated_modules import SEED, find_nvcc, gpu_architecture, make_modules
from generated_runs import ASPECTS, RUNNER, run_printing, run_timed
from harness import has_nvidia_gpu
from kernel_generator import generate
from oracle import BUILDS, SLOWEST
from side_by_side import describe

# The tests of a build share its runs, which makes them one job, and that job is timed.
pytestmark = pytest.mark.alone

KERNELS = {kernel.name: kernel for kernel in generate(SEED, 320)}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    if not has_nvidia_gpu():
        pytest.skip("no NVIDIA GPU")
    if not (RUNNER.exists() and find_nvcc()):
        pytest.skip("it needs the CUDA backend and nvcc")
    folder = tmp_path_factory.mktemp("generated")
    return make_modules(list(KERNELS.values()), 16, folder, gpu_architecture())


@pytest.fixture(scope="module", params=BUILDS)
def build(request):
    return request.param


@pytest.fixture(scope="module")
def runs(modules, build):
    return run_printing(modules, build)


def differences(expected, found, aspect):
    """For each kernel that both runs finished and that differs, the first difference."""
    for name, observation in expected.kernels.items():
        left, right = observation[aspect], found.kernels.get(name, observation)[aspect]
        # Recursion to uneven depths splits a warp under stock too, as the scheduler happens to go.
        is_open = aspect == "splits" and not left[0].startswith("places:0,")
        if left != right and not is_open:
            first = next(pair for pair in zip_longest(left, right) if pair[0] != pair[1])
            sizes = f" ({len(left)} and {len(right)} lines)" if "text" in aspect else ""
            yield name, f"{aspect} {first[0]!r} against {first[1]!r}{sizes}"


def fail_on(problems, what, build):
    """Lists the first problems, and shows the shortest kernel that has one."""
    if problems:
        listed = "".join(f"  {name}: {problem}\n" for name, problem in problems[:20])
        shortest = min((KERNELS[name].source for name, _ in problems), key=len)
        heading = f"DIFFERENTIAL_SEED={SEED}, {build}: {what}, in {len(problems)} cases"
        pytest.fail(f"{heading}\n{listed}{shortest}", pytrace=False)


def test_every_kernel_runs_and_prints(runs):
    for run in runs:
        for process in run.processes:
            assert (process.returncode, process.stderr) == (0, ""), (
                f"seed {SEED}{describe(process)}"
            )
        printed = {name for name, observation in run.kernels.items() if observation["text"]}
        assert printed == set(KERNELS), f"seed {SEED}{describe(run.processes[0])}"


def test_stock_agrees_with_itself(runs, build):
    stock, again, _ = runs
    problems = [each for aspect in ASPECTS for each in differences(stock, again, aspect)]
    fail_on(problems, "two bare runs differ, so the generator is at fault", build)


@pytest.mark.parametrize("aspect", ASPECTS)
def test_same_as_stock(runs, build, aspect):
    stock, _, ours = runs
    assert stock.kernels.keys() & ours.kernels.keys(), describe(*stock.processes, *ours.processes)
    fail_on(list(differences(stock, ours, aspect)), "stock against devprint", build)


def test_stock_keeps_most_warps_together(runs):
    together = [each["splits"][0].startswith("places:0,") for each in runs[0].kernels.values()]
    assert statistics.mean(together) > 2 / 3


def test_time_with_printf_never_taken(modules, runs, build, capsys):
    times = run_timed(modules, build)
    slowest_first = sorted(times.items(), key=lambda item: -item[1].ratio)
    lines = sum(len(observation["text"]) for observation in runs[0].kernels.values())
    median = statistics.median(each.ratio for each in times.values())
    with capsys.disabled():
        print(
            f"\ngenerated {build}, seed {SEED}: {len(times)} kernels, {lines} lines compared,"
            f" time over stock's: median {median:.3f}, worst {slowest_first[0][1].ratio:.3f}"
        )
    problems = [
        (name, f"{each.stock} us against {each.ours} us, for {each.launch.strip()}")
        for name, each in slowest_first
        if each.ratio > SLOWEST
    ]
    fail_on(problems, "stock is faster than devprint", build)
