"""Times each way of printing from CUDA at 1, 1,000 and 10 million lines, as a Markdown table."""

import importlib.util
import statistics
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from cuda_bench import duration, figures
from harness import BUILD, GPU, RUN, has_nvidia_gpu

SIZES = (1, 1000, 10_000_000)
HERE = Path(__file__).parent
PYTHON_WAYS = {
    "stdout": "CuPy, to the process's stdout",
    "redirect": "CuPy, `redirect_stdout`",
    "capture": "CuPy, `capture()`",
    "callback": "CuPy, `capture(callback)`",
    "values": "CuPy, `subscribe()` by value",
    "arrays": "CuPy, `subscribe()` by array",
}


def row(name: str, times: Iterable[float]) -> None:
    print(f"| {name} | {' | '.join(map(duration, times))} |", flush=True)


def repeats(lines: int) -> int:
    return 101 if lines < 10**6 else 1


def native(name: str, style: str, *launcher: object) -> None:
    def seconds(lines: int) -> float:
        fifo_mib = 0 if launcher else lines * 320 // 2**20
        command = [*launcher, GPU / "bench", "time", style, lines, repeats(lines), fifo_mib]
        return figures(*command)["total"]

    row(name, map(seconds, SIZES))


def python() -> None:
    path = f"PYTHONPATH={BUILD / 'python'}"
    found = figures("env", path, RUN, sys.executable, HERE / "cupy_job.py", *SIZES)
    for way, name in PYTHON_WAYS.items():
        row(name, (found[f"{way}{lines}"] for lines in SIZES))


def notebook() -> None:
    from notebook import kernel_environment, start_notebook

    with start_notebook(kernel_environment(), True) as cells:
        cells.run(f"import sys; sys.path.append({str(HERE)!r}); from cupy_job import launch")
        cells.run("launch(0)")

        def seconds(lines: int) -> float:
            began = time.monotonic()
            shown = cells.run(f"launch({lines})")
            took = time.monotonic() - began
            if "all of it is in" in shown:
                Path(shown.split()[-1]).unlink()
            return took

        times = (statistics.median(seconds(n) for _ in range(repeats(n))) for n in SIZES)
        row("A notebook cell, as its client sees it", times)


def main() -> None:
    if not has_nvidia_gpu():
        print("Interface benchmarks skipped: no NVIDIA GPU")
        return
    print(f"| Interface | {' | '.join(f'{lines:,}' for lines in SIZES)} |\n|---|---|---|---|")
    native("Stock `printf`", "solver")
    native("`printf`", "solver", RUN)
    native("`printf`, `--format jsonl`", "solver", RUN, "--format", "jsonl")
    native("`println`", "solver_println", RUN)
    native("`cout`", "solver_cout", RUN)
    native("`log_info`", "log", RUN, "--output", "/dev/null")
    native("`channel`", "channel", RUN)
    if importlib.util.find_spec("cupy") is not None:
        python()
        if importlib.util.find_spec("ipykernel") is not None:
            notebook()


if __name__ == "__main__":
    main()
