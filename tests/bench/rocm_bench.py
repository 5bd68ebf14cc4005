"""Times ROCm's real formatter into a pipe, at one write a line. It needs no GPU."""

import statistics

from harness import RUN, knows_rocm, rocm_flood, run


def seconds(version: int, lines: int, *launcher: object) -> float:
    program = rocm_flood(version)
    result = run("sh", "-c", '"$@" | wc -l', "sh", *launcher, program, lines, 1, timeout=300)
    assert int(result.stdout) == lines, result
    return float(result.stderr)


def main() -> None:
    print(
        "| ROCm | Lines | stdbuf -oL | devprint | Throughput (target 0.9x) |\n|---|---|---|---|---|"
    )
    for version in (5, 6):
        if not knows_rocm(version):
            print(f"| {version} | skipped: not the build that the tests know | | | |")
            continue
        for lines, rounds in [(1, 7), (1000, 7), (10_000_000, 1)]:
            pairs = [
                (seconds(version, lines, "stdbuf", "-oL"), seconds(version, lines, RUN))
                for _ in range(rounds)
            ]
            peer, ours = map(statistics.median, zip(*pairs, strict=True))
            times = f"{peer * 1e3:.4g} ms | {ours * 1e3:.4g} ms"
            print(f"| {version} | {lines:,} | {times} | {peer / ours:.2f}x |")


if __name__ == "__main__":
    main()
