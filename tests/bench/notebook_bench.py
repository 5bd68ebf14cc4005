"""Times ROCm's real formatter in a real ipykernel. It needs no GPU."""

import statistics
import sys

from harness import BUILD, SOURCE, run

sys.path.append(str(SOURCE / ".deps/jupyter"))

SETUP = "import ctypes, time, rocm\ngpu, holding = rocm.Gpu(), rocm.Gpu(hold_gil=True)\ngpu.sync();"
PEER = """
import wurlitzer
with wurlitzer.pipes() as (out, _):
    gpu.flood("héllo ✓", {})
print(out.read(), end="")
"""
OURS = 'holding.flood("héllo ✓", {})'
HUNG = 'gpu.launch(); gpu.printf("stuck\\n"); time.sleep(1)'


def main() -> None:
    program = BUILD / "hip/rocm6_flood"
    if not program.exists() or run(program, 0, 1).returncode != 0:
        print("Notebook benchmarks skipped: they need the ROCm 6 that scripts/setup installs")
        return
    from notebook import Notebook, kernel_environment, start_notebook

    def seconds(notebook: Notebook, code: str, lines: int) -> float:
        """Until the last of a cell's text has reached the client."""
        runs = [list(notebook.messages(code.format(lines))) for _ in range(7)]
        assert all(sum(text.count("\n") for *_, text in each) == lines for each in runs)
        return statistics.median(each[-1][0] for each in runs)

    rocm = {"ROCM_VERSION": 6, "DEVPRINT_BUILD_DIR": BUILD}
    env = kernel_environment("7", rocm | {"LD_LIBRARY_PATH": SOURCE / ".deps/rocm/lib"})
    print("| Cell | wurlitzer.pipes() | devprint | Speed | Target |\n|---|---|---|---|---|")
    with (
        start_notebook(env, False) as peer,
        start_notebook(env, True) as ours,
    ):
        peer.run(SETUP)
        ours.run(SETUP)
        for lines, target in [(1, ""), (1000, ""), (100_000, "2x")]:
            theirs, mine = seconds(peer, PEER, lines), seconds(ours, OURS, lines)
            times = f"{theirs * 1e3:.1f} ms | {mine * 1e3:.1f} ms"
            print(f"| {lines:,} lines | {times} | {theirs / mine:.1f}x | {target} |")
        print(f"| A hung kernel's line | | {seconds(ours, HUNG, 1) * 1e3:.0f} ms | | 500 ms |")


if __name__ == "__main__":
    main()
