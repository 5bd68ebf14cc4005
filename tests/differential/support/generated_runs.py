"""Runs generated kernels with programs/runner.cu, bare and under devprint."""

import math
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from generated_modules import Module
from harness import RUN, start
from kernel_generator import Kernel
from oracle import SLOWEST, program
from side_by_side import Result, attempt

RUNNER = program("runner", "cubin")

# What is compared for each kernel. `text` is its lines, thread by thread in the order they came.
# `stray_text` is what came after its sync had returned, or before the next launch.
ASPECTS = ["text", "stray_text", "results", "splits", "registers", "local_bytes"]
Observation = dict[str, list[str]]


@dataclass(frozen=True)
class Run:
    processes: list[Result]
    kernels: dict[str, Observation]


def launch_line(module: Module, build: str, kernel: Kernel, blocks: int, rounds: int) -> str:
    return f'"{module.file(build)}" {kernel.name} {blocks} {kernel.threads} {rounds}\n'


def jit_cache(modules: list[Module]) -> dict[str, Path]:
    """The printing runs fill it, so that the timed runs need not compile."""
    return {"CUDA_CACHE_PATH": modules[0].source.parent / "cache"}


def observe(stdout: str) -> dict[str, Observation]:
    """Leaves out a kernel whose report is missing."""
    kernels = {}
    for section in stdout.split("[launching ")[1:]:
        name, _, rest = section.partition("]\n")
        text, _, rest = rest.partition("[synced]\n")
        if report := re.search(r"\[(results=.*)\]\n", rest):
            kernels[name] = {
                "text": sorted(text.splitlines(), key=lambda line: line.partition(" n")[0]),
                "stray_text": rest.replace(report[0], "").splitlines(),
            } | {key: [value] for key, value in re.findall(r"(\w+)=(\S+)", report[1])}
    return kernels


def run_printing(modules: list[Module], build: str) -> tuple[Run, Run, Run]:
    """Two bare runs and devprint's. Several processes share the work of compiling PTX."""
    count = min(4, len(modules)) if build == "ptx" else 1
    files = [modules[0].source.with_name(f"{build}{i}.launches") for i in range(count)]
    for i, file in enumerate(files):
        kernels = ((module, kernel) for module in modules[i::count] for kernel in module.kernels)
        file.write_text("".join(launch_line(module, build, each, 2, 2) for module, each in kernels))

    def run_all(prefix: list[Path]) -> Run:
        def run_one(file: Path) -> Result:
            return attempt(*prefix, RUNNER, "print", file, seconds=90, env=jit_cache(modules))

        with ThreadPoolExecutor() as pool:
            processes = list(pool.map(run_one, files))
        return Run(processes, observe("".join(process.stdout for process in processes)))

    with ThreadPoolExecutor() as pool:
        stock, again, ours = pool.map(run_all, [[], [], [RUN]])
    return stock, again, ours


class Timer:
    """A runner that stays alive, so that a kernel's two times are taken moments apart."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def microseconds(self, launch: str) -> float:
        assert self.process.stdin is not None and self.process.stdout is not None
        self.process.stdin.write(launch.encode())
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert re.fullmatch(rb"[0-9.]+\n", answer), (
            f"{self.process.args!r} answered {answer!r} to {launch}"
            f"then {self.process.communicate()}, with status {self.process.returncode}"
        )
        return float(answer)


@contextmanager
def timer(*prefix: Path, env: dict[str, Path]) -> Iterator[Timer]:
    command = ["timeout", "--signal=KILL", 120, *prefix, RUNNER, "time", "/dev/stdin"]
    with start(*command, env=env, stdin=subprocess.PIPE) as process:
        yield Timer(process)
        errors = process.communicate()[1]
    assert (process.returncode, errors) == (0, b""), f"{command}: {process.returncode}, {errors!r}"


@dataclass(frozen=True)
class Times:
    rounds: int
    stock: float
    ours: float

    @property
    def ratio(self) -> float:
        return self.ours / self.stock


def time_kernel(stock: Timer, ours: Timer, module: Module, build: str, kernel: Kernel) -> Times:
    """Finds the rounds that take stock at least 200 us, and measures again after a miss."""
    rounds = 4
    while True:
        launch = launch_line(module, build, kernel, 256, rounds)
        if (first := stock.microseconds(launch)) >= 200:
            break
        rounds = math.ceil(rounds * 300 / first)
    best = Times(rounds, first, ours.microseconds(launch))
    for _ in range(4):
        if best.ratio <= SLOWEST:
            break
        stock_time, our_time = stock.microseconds(launch), ours.microseconds(launch)
        best = Times(rounds, min(best.stock, stock_time), min(best.ours, our_time))
    return best


def run_timed(modules: list[Module], build: str) -> dict[str, Times]:
    """The time of each kernel with its printf never taken."""
    with timer(env=jit_cache(modules)) as stock, timer(RUN, env=jit_cache(modules)) as ours:
        return {
            kernel.name: time_kernel(stock, ours, module, build, kernel)
            for module in modules
            for kernel in module.kernels
        }
