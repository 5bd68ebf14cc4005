"""Runs generated kernels with programs/runner.cu, bare and under devprint."""

import math
import random
import re
import statistics
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from generated_modules import SEED, Module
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
    return dict.fromkeys(["CUDA_CACHE_PATH", "XDG_CACHE_HOME"], modules[0].source.parent / "cache")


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
def timer(*prefix: Path, env: dict[str, Path], chance: random.Random) -> Iterator[Timer]:
    command = ["timeout", "--signal=KILL", 120, *prefix, RUNNER, "time", "/dev/stdin"]
    command.append(chance.randrange(2, 1000, 2))
    with start(*command, env=env, stdin=subprocess.PIPE) as process:
        yield Timer(process)
        errors = process.communicate()[1]
    assert (process.returncode, errors) == (0, b""), f"{command}: {process.returncode}, {errors!r}"


@dataclass
class Times:
    """Where a process's memory lies moves some kernels' time by 10% or more, bare too. So each
    process has another layout, and devprint's best time must be near stock's usual one."""

    launch: str
    stock: list[float]
    ours: list[float]

    @property
    def ratio(self) -> float:
        return min(self.ours) / statistics.median(self.stock)


def calibrate(stock: Timer, module: Module, build: str, kernel: Kernel) -> str:
    """The launch that takes stock at least 200 us."""
    rounds = 4
    while (taken := stock.microseconds(launch_line(module, build, kernel, 256, rounds))) < 200:
        rounds = math.ceil(rounds * 300 / taken)
    return launch_line(module, build, kernel, 256, rounds)


def run_timed(modules: list[Module], build: str) -> dict[str, Times]:
    """The time of each kernel with its printf never taken. New processes time the misses again."""
    times: dict[str, Times] = {}
    env, chance = jit_cache(modules), random.Random(SEED)
    for _ in range(12):
        with timer(env=env, chance=chance) as stock, timer(RUN, env=env, chance=chance) as ours:
            times = times or {
                kernel.name: Times(calibrate(stock, module, build, kernel), [], [])
                for module in modules
                for kernel in module.kernels
            }
            for each in times.values():
                if not each.ours or each.ratio > SLOWEST:
                    each.stock.append(stock.microseconds(each.launch))
                    each.ours.append(ours.microseconds(each.launch))
        if all(each.ratio <= SLOWEST for each in times.values()):
            break
    return times
