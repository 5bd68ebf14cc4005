"""Times the device headers beside stock printf: library_bench.py

Prints a Markdown table. A missed target is marked, and is not an error.
"""

import re
import resource
import shutil
import tempfile
from pathlib import Path

from compilers import HEADERS
from cuda_bench import FLOOD, both, duration, figures, print_heading, row, speedup
from harness import GPU, RUN, has_nvidia_gpu, run

KERNELS = {
    "printf": ("<cstdio>", 'printf("thread %d value %.3f\\n", threadIdx.x, values[threadIdx.x])'),
    "println": (
        "<devprint/print.hpp>",
        'devprint::println("thread {} value {:.3f}", threadIdx.x, values[threadIdx.x])',
    ),
}
# The style, the printf style that prints the same, and the target.
STYLES = [
    ("println", "plain", 50),
    ("println_mixed", "mixed", 25),
    ("cout", "plain", 50),
    ("cout_mixed", "mixed", 25),
    ("cout_statements", "calls", 25),
]


def ours(style: str, count: int, repeats: int = 3) -> float:
    return figures(RUN, GPU / "bench", "time", style, count, repeats, 0)["total"]


def throughput() -> None:
    stock = {style: both(style, FLOOD, 1)[0]["total"] for style in ("plain", "mixed", "calls")}
    for style, peer, target in STYLES:
        speedup(f"4 million lines, `{style}`", stock[peer], ours(style, FLOOD), target)
    values = 10 * FLOOD
    seconds = ours("channel", values)
    rate = f"{values / seconds / 1e6:.0f} million/s"
    row("40 million 16-byte values", "", duration(seconds), rate, "100", values / seconds >= 1e8)


def compile_once(source: Path, mode: str) -> tuple[float, int]:
    """Processor seconds, and the kernel's registers."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = ["-arch=sm_90", mode, "-Xptxas=-v", f"-I{HEADERS}", "-o", f"{source}.out"]
    registers = re.search(r"Used (\d+) registers", run("nvcc", *options, source).stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert registers is not None
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(registers[1])


def compilation() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sources = [Path(folder) / f"{name}.cu" for name in KERNELS]
        for source, (header, call) in zip(sources, KERNELS.values(), strict=True):
            source.write_text(f"#include {header}\n__global__ void k(float* values) {{ {call}; }}")
        for mode in ("-c", "-cubin"):
            runs = [[compile_once(source, mode) for source in sources] for _ in range(5)]
            (stock, few), (headers, more) = map(min, zip(*runs, strict=True))
            ratio = headers / stock
            times = duration(stock), duration(headers), f"{ratio:.2f}x"
            row(f"Compile time, `nvcc {mode}`", *times, "at most 1.5x", ratio <= 1.5)
    row("Registers, sm_90", str(few), str(more), "", "at most 32", more <= 32)


if __name__ == "__main__":
    print_heading()
    if has_nvidia_gpu():
        throughput()
    if shutil.which("nvcc"):
        compilation()
