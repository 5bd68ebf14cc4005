"""Times CUDA programs with stock printf and with devprint: cuda_bench.py [GROUP...]

Prints a Markdown table. A missed target is marked, and is not an error.
"""

import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import GPU, RUN, has_nvidia_gpu, output, run

FLOOD = 4_000_000
# Each with its target.
STYLES = {
    "string": 50,
    "exponent": 50,
    "hex": 50,
    "padded": 50,
    "mixed": 50,
    "calls": 50,
    "row": 25,
}


def print_heading() -> None:
    print("| Benchmark | Stock | devprint | Result | Target |\n|---|---|---|---|---|")


def row(name: str, stock: str, ours: str, result: str, target: str, met: bool) -> None:
    missed = "" if met else " **missed**"
    print(f"| {name} | {stock} | {ours} | {result} | {target}{missed} |", flush=True)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-4 else f"{seconds * 1e6:.3g} µs"


def speedup(name: str, stock: float, ours: float, target: float) -> None:
    ratio = stock / ours
    row(name, duration(stock), duration(ours), f"{ratio:.1f}x", f"{target}x", ratio >= target)


def overhead(name: str, stock: float, ours: float, target: float = 0.03) -> None:
    added = ours / stock - 1
    row(
        name,
        duration(stock),
        duration(ours),
        f"{added:+.1%}",
        f"within {target:.0%}",
        added <= target,
    )


def figures(*command: object, sink: str = "null", lines: int | None = None) -> dict[str, float]:
    """Runs the benchmark program. With a pipe or a file, checks that no line was lost."""
    with tempfile.NamedTemporaryFile() as file:
        script = {
            "null": '"$@" > /dev/null',
            "file": '"$@" > "$0" && wc -l < "$0"',
            "pipe": '"$@" | wc -l',
        }[sink]
        result = run("sh", "-c", script, file.name, *command, timeout=300)
    assert result.returncode == 0, result
    assert sink == "null" or int(result.stdout) == lines, result
    return {name: float(value) for name, value in (f.split("=") for f in result.stderr.split())}


def both(
    style: str, lines: int, repeats: int, sink: str = "null", program: str = "bench"
) -> tuple[dict[str, float], dict[str, float]]:
    calls = lines * (3 if style == "calls" else 1)
    fifo_mib = 0 if lines <= 1 else calls * 320 // 2**20  # stock needs about 270 bytes a call
    newlines = lines // (8 if style == "row" else 1)
    stock_repeats = 1 if lines >= FLOOD else repeats
    command = [GPU / program, "time", style, lines]
    return (
        figures(*command, stock_repeats, fifo_mib, sink=sink, lines=newlines * stock_repeats),
        figures(RUN, *command, repeats, 0, sink=sink, lines=newlines * repeats),
    )


def flood() -> None:
    for sink, name in [("null", "/dev/null"), ("file", "a file"), ("pipe", "a pipe")]:
        target = 100 if sink == "null" else 25
        stock, ours = both("plain", FLOOD, 3, sink)
        speedup(f"4 million lines to {name}", stock["total"], ours["total"], target)
        if sink == "null":
            first = figures(RUN, GPU / "bench_ptx", "time", "plain", FLOOD, 1, 0)
            speedup("The same from PTX, first launch", stock["total"], first["total"], 50)


def formats() -> None:
    for style, target in STYLES.items():
        stock, ours = both(style, FLOOD, 3)
        speedup(f"4 million, format `{style}`", stock["total"], ours["total"], target)


def latency() -> None:
    stock, ours = both("plain", 100_000, 5)
    speedup("Kernel time for 100,000 lines", stock["kernel"], ours["kernel"], 30)
    stock, ours = both("one_thread", 100_000, 1)
    speedup("One thread making 100,000 calls", stock["total"], ours["total"], 10)
    speedup("Launch and sync, one line", *in_turn(3, "bench", "time", "plain", 1, 10_000, 0), 2.3)


def in_turn(pairs: int, program: str, *arguments: object) -> tuple[float, float]:
    """Stock's time and devprint's, each a median: processes differ by more than some targets."""
    launchers: list[list[object]] = [[], [RUN]]
    times = [
        [figures(*launcher, GPU / program, *arguments)["total"] for launcher in launchers]
        for _ in range(pairs)
    ]
    stock, ours = map(statistics.median, zip(*times, strict=True))
    return stock, ours


def silent() -> None:
    overhead("Launch and sync, no line", *in_turn(7, "bench", "time", "plain", 0, 10_000, 0), 0.02)
    for kind, count in [("threads", 8), ("threads", 32), ("streams", 64), ("streams", 256)]:
        overhead(f"No line, {count} {kind}", *in_turn(3, "bench_silent", kind, count), 0.1)


def pytorch() -> None:
    if importlib.util.find_spec("torch") is None:
        print("| PyTorch job | | | skipped: not installed | |")
        return

    def seconds(*launcher: object) -> float:
        began = time.monotonic()
        output(*launcher, sys.executable, Path(__file__).with_name("torch_job.py"), timeout=300)
        return time.monotonic() - began

    # Importing PyTorch varies by more than the target from run to run, so the best times count.
    pairs = [(seconds(), seconds(RUN)) for _ in range(9)]
    overhead("PyTorch job, start to end", *map(min, zip(*pairs, strict=True)))


def footprint() -> None:
    def peak(*launcher: object, style: str = "plain", lines: int = 0) -> float:
        return figures(*launcher, GPU / "bench", "time", style, lines, 1, 0)["peak_mib"]

    base = peak()
    for style in ("plain", "calls", "row"):
        added = [peak(RUN, style=style, lines=lines) - base for lines in (FLOOD, 10 * FLOOD)]
        sizes = ", ".join(f"{size:.0f} MiB" for size in added)
        name = f"Memory added, `{style}`, 4 and 40 million"
        row(name, "", sizes, "", "256 MiB", max(added) <= 256)
    stock, ours = (figures(*launcher, GPU / "bench", "idle")["cores"] for launcher in ([], [RUN]))
    row("Idle, share of a core", f"{stock:.2%}", f"{ours:.2%}", "", "1%", ours < 0.01)


GROUPS: list[Callable[[], None]] = [flood, formats, latency, silent, footprint, pytorch]


def main() -> None:
    by_name = {group.__name__: group for group in GROUPS}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"unknown group {unknown.pop()}; choose from {', '.join(by_name)}")
    if not has_nvidia_gpu():
        print("CUDA benchmarks skipped: no NVIDIA GPU")
        return
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    print(subprocess.run(query, check=True, capture_output=True, text=True).stdout)
    print_heading()
    for name in sys.argv[1:] or by_name:
        by_name[name]()


if __name__ == "__main__":
    main()
