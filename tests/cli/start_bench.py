"""Times starting /bin/true with and without devprint: start_bench.py [BUILD_FOLDER...]"""

import os
import statistics
import sys
import time
from pathlib import Path

ROUNDS = 1000
TRUE = "/bin/true"


def seconds(command: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, env), 0)
    elapsed = time.perf_counter() - start
    assert status == 0, command
    return elapsed


def main() -> None:
    ways: dict[str, tuple[list[str], dict[str, str]]] = {TRUE: ([TRUE], {})}
    for build in sys.argv[1:] or [str(Path(__file__).parents[2] / "build")]:
        library = f"{build}/lib/libdevprint.so"
        ways[f"LD_PRELOAD={library}"] = ([TRUE], {"LD_PRELOAD": library})
        for launcher in ("devprint-run", "devprint run", "devprint-run --graft auto"):
            name, *words = launcher.split()
            ways[f"{build}/bin/{launcher}"] = ([f"{build}/bin/{name}", *words, TRUE], {})
    # In turn, and the first decile, so that other load on the machine counts for little.
    rounds = [[seconds(*way) for way in ways.values()] for _ in range(ROUNDS)]
    deciles = [statistics.quantiles(times, n=10)[0] for times in zip(*rounds)]
    for name, decile in zip(ways, deciles):
        print(f"{decile * 1e6:7.0f} µs {decile / deciles[0]:5.2f}x  {name}")


if __name__ == "__main__":
    main()
