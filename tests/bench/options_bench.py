"""Times the options: the pipeline alone on the CPU, and then on a GPU beside stock printf.

Prints Markdown tables. A missed target is marked, and is not an error.
"""

import statistics
import time

from cuda_bench import FLOOD, duration, figures, row, speedup
from harness import BUILD, GPU, RUN, has_nvidia_gpu, output, run

PREFIX = ["--prefix", "[{rank}:{device} {block} {thread}] "]
JSONL = ["--format", "jsonl"]


def pipeline() -> None:
    program = BUILD / "options/pipeline_flood"
    if not program.exists():
        print("Pipeline benchmark skipped: not built\n")
        return
    print("| Million lines a CPU second | To /dev/null | To a pipe |\n|---|---|---|")
    for name, options in {
        "No option": [],
        "`--stats`": ["--stats"],
        "`--prefix`": PREFIX,
        "`--format jsonl`": JSONL,
        "`--dedupe`, no line repeated": ["--dedupe"],
    }.items():
        command = [RUN, *options, program, FLOOD]
        seconds = [
            statistics.median(figures(*command, sink=sink, lines=FLOOD)["total"] for _ in range(5))
            for sink in ("null", "pipe")
        ]
        rates = " | ".join(f"{FLOOD / each / 1e6:,.0f}" for each in seconds)
        print(f"| {name} | {rates} |", flush=True)
    print()


def timed(
    lines: int, repeats: int, options: list[str] | None, sink: str, shown: int | None = None
) -> dict[str, float]:
    """With no options, it times stock printf with a FIFO that loses nothing."""
    launcher, fifo_mib = ([], lines * 320 // 2**20) if options is None else ([RUN, *options], 0)
    command = [*launcher, GPU / "bench", "time", "plain", lines, repeats, fifo_mib]
    return figures(*command, sink=sink, lines=(shown or lines) * repeats)


def pipe_limits() -> None:
    """How long the pipe alone takes to carry the same text, in writes that no other can enter."""
    for style, options in [("with a prefix", PREFIX), ("as JSON Lines", JSONL)]:
        flood = [RUN, *options, GPU / "bench", "time", "plain", FLOOD, 1, 0]
        size = int(run("sh", "-c", '"$@" | wc -c', "sh", *flood).stdout)
        began = time.monotonic()
        output("sh", "-c", f"dd if=/dev/zero bs=4096 count={size // 4096} status=none | wc -l")
        seconds = duration(time.monotonic() - began)
        row(f"The pipe alone, {size / 1e6:.0f} MB {style}", "", seconds, "", "", True)


def gpu() -> None:
    print("| Benchmark | Stock | devprint | Result | Target |\n|---|---|---|---|---|")
    for sink, name in [("null", "/dev/null"), ("file", "a file"), ("pipe", "a pipe")]:
        stock = timed(FLOOD, 1, None, sink)["total"]
        for style, options, target in [("with a prefix", PREFIX, 25), ("as JSON Lines", JSONL, 15)]:
            ours = timed(FLOOD, 3, options, sink)["total"]
            speedup(f"4 million lines {style} to {name}", stock, ours, target)
    pipe_limits()
    before = timed(1_000_000, 3, None, "pipe")
    after = timed(1_000_000, 3, ["--block", "0"], "pipe", shown=256)
    speedup("A million lines filtered to one block", before["total"], after["total"], 100)
    speedup("The same, kernel time", before["kernel"], after["kernel"], 100)


def main() -> None:
    pipeline()
    if has_nvidia_gpu():
        gpu()
    else:
        print("The options' CUDA benchmarks skipped: no NVIDIA GPU")


if __name__ == "__main__":
    main()
