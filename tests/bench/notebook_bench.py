"""Times ROCm's real formatter in a real ipykernel. It needs no GPU."""

import statistics
import sys

from harness import BUILD, SOURCE, knows_rocm

sys.path.append(str(SOURCE / ".deps/jupyter"))

SETUP = "import ctypes, time, rocm\ngpu, holding = rocm.Gpu(), rocm.Gpu(hold_gil=True)\ngpu.sync();"
PEER = """
import wurlitzer
with wurlitzer.pipes() as (out, _):
    gpu.flood("héllo ✓", {})
print(out.read(), end="")
"""
OURS = 'holding.flood("héllo ✓", {})'
HUNG = 'gpu.launch(); gpu.printf("stuck\\n"); time.sleep(0.6)'


def main() -> None:
    if not knows_rocm(6):
        print("Notebook benchmarks skipped: they need the ROCm 6 that scripts/setup installs")
        return
    from notebook import Notebook, kernel_environment, start_notebook

    def time_cell(notebook: Notebook, code: str, lines: int) -> tuple[float, float]:
        """Seconds until the text is in sys.stdout, and until the last of it reaches the client."""
        cell = f"began = time.monotonic()\n{code.format(lines)}\ntook = time.monotonic() - began"
        messages = list(notebook.messages(cell))
        assert sum(text.count("\n") for *_, text in messages) == lines
        return float(notebook.run("print(took)")), messages[-1][0]

    rocm = {"ROCM_VERSION": 6, "DEVPRINT_BUILD_DIR": BUILD}
    env = kernel_environment("7", rocm | {"LD_LIBRARY_PATH": SOURCE / ".deps/rocm/lib"})
    print("| Lines | Until | wurlitzer.pipes() | devprint | print() alone | Speed |")
    print("|---|---|---|---|---|---|")
    with (
        start_notebook(env, False) as peer,
        start_notebook(env, True) as ours,
    ):
        peer.run(SETUP)
        ours.run(SETUP)
        cells = [(peer, PEER), (ours, OURS), (ours, "print(ready, end='')")]
        for lines in (1000, 100_000):
            ours.run(f"ready = ''.join(f'dev héllo ✓ tid {{i}}\\n' for i in range({lines}))")
            rounds = [[time_cell(*cell, lines) for cell in cells] for _ in range(21)]
            for end, until in enumerate(["`sys.stdout`", "The client"]):
                times = [statistics.median(each[end] for each in runs) for runs in zip(*rounds)]
                shown = " | ".join(f"{each * 1e3:.2f} ms" for each in times)
                print(f"| {lines:,} | {until} | {shown} | {times[0] / times[1]:.1f}x |")
        delay = max(time_cell(ours, HUNG, 1)[1] for _ in range(10))
        print(f"\nA hung kernel's line reaches the client within {delay * 1e3:.0f} ms.")


if __name__ == "__main__":
    main()
