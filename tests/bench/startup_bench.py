"""Times starting /bin/true, which is what devprint costs a program that uses no GPU."""

import os
import statistics
import time

from harness import LIBRARY, RUN, environment

ROUNDS = 2000
TRUE = "/bin/true"


def seconds(command: list[str], env: dict[str, str]) -> float:
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, env), 0)
    elapsed = time.perf_counter() - began
    assert status == 0, command
    return elapsed


def main() -> None:
    ways = {
        "Stock": ([TRUE], environment()),
        "`LD_PRELOAD`, and each child of `devprint-run`": (
            [TRUE],
            environment({"LD_PRELOAD": LIBRARY}),
        ),
        "`devprint-run`": ([str(RUN), TRUE], environment()),
        "`devprint-run` with an option": ([str(RUN), "--graft", "auto", TRUE], environment()),
    }
    # In turn, so that a change in the machine's load falls on all alike.
    rounds = [[seconds(*way) for way in ways.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print("| Starting /bin/true | Median | Added (target 1,000 µs) |\n|---|---|---|")
    for name, median in zip(ways, medians, strict=True):
        print(f"| {name} | {median * 1e6:.0f} µs | {(median - medians[0]) * 1e6:.0f} µs |")


if __name__ == "__main__":
    main()
