r"""Remakes the recordings of the idioms. It needs an NVIDIA GPU, and must run without devprint.

    nvcc -arch=native -DRECORD tests/lines/idioms.cu -o build/record_idioms
    python3 tests/lines/support/record_idioms.py build/record_idioms [NAME...]

A recording has one event a line, in the order in which stock printf delivered them:

    launch STREAM       the host launched a kernel or a graph; streams count from 0
    wait                the host's wait for the device returned
    host TEXT|          the host printed
    sleep MILLISECONDS  the device printed nothing for this long
    call LAUNCH BLOCK THREAD LANES SITE TEXT|

LAUNCH is %gridid. BLOCK and THREAD are linear indices. LANES is the active mask, in hexadecimal.
Calls have the same SITE if their formats have the same address. TEXT has the escapes \n, \r, \t
and \\.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from idioms import IDIOMS, RECORDINGS

# As idioms/recording.cuh writes it.
EVENT = re.compile("\2([^\2-\4]*)\3([^\2-\4]*)\4")
ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"})
SHORTEST_SLEEP_MS = 5


def events(output: str) -> Iterator[str]:
    if stray := EVENT.sub("", output):
        raise ValueError(f"text outside any event (was it built with -DRECORD?): {stray[:80]!r}")
    sites: dict[str, int] = {}
    streams: dict[str, int] = {}
    last_call_ms: float | None = None
    for fields, text in EVENT.findall(output):
        kind, *origin = fields.split()
        if kind == "call":
            launch, block, thread, lanes, address, nanoseconds = origin
            now_ms = int(nanoseconds) / 1e6
            if last_call_ms is not None and now_ms - last_call_ms > SHORTEST_SLEEP_MS:
                yield f"sleep {round(now_ms - last_call_ms)}"
            last_call_ms = now_ms
            site = sites.setdefault(address, len(sites))
            yield f"call {launch} {block} {thread} {lanes} {site} {text.translate(ESCAPES)}|"
        elif kind == "host":
            yield f"host {text.translate(ESCAPES)}|"
        elif kind == "launch":
            yield f"launch {streams.setdefault(origin[0], len(streams))}"
        else:
            yield kind
            last_call_ms = None


def record(program: Path, name: str) -> None:
    output = subprocess.check_output([program.resolve(), name], timeout=60).decode()
    (RECORDINGS / f"{name}.txt").write_text("".join(f"{event}\n" for event in events(output)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="idioms.cu, built with -DRECORD")
    parser.add_argument("names", nargs="*", default=list(IDIOMS), help="by default, all")
    arguments = parser.parse_args()
    RECORDINGS.mkdir(exist_ok=True)
    # Most of a run is the driver's start-up.
    with ThreadPoolExecutor(4) as pool:
        for result in [pool.submit(record, arguments.program, name) for name in arguments.names]:
            result.result()


if __name__ == "__main__":
    main()
