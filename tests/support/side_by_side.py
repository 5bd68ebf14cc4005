"""Runs a command with and without devprint, and describes the runs for a failure's message."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import RUN, run

Result = subprocess.CompletedProcess[str]


def attempt(*command: object, seconds: int = 40, **options: Any) -> Result:
    """Kills a command that hangs, with its children, and keeps what it wrote. Its status is -9."""
    limited = ["timeout", "--signal=KILL", seconds, *command]
    return run(*limited, timeout=seconds + 10, stdin=subprocess.DEVNULL, **options)


def side_by_side(*command: object, **options: Any) -> tuple[Result, Result]:
    """The stock run and devprint's, made at the same time."""
    with ThreadPoolExecutor() as pool:
        stock = pool.submit(attempt, *command, **options)
        ours = pool.submit(attempt, RUN, *command, **options)
    return stock.result(), ours.result()


def in_turn(*command: object, **options: Any) -> tuple[Result, Result]:
    """The stock run and then devprint's, for a program that needs the GPU to itself."""
    return attempt(*command, **options), attempt(RUN, *command, **options)


def describe(*results: Result) -> str:
    def ends(text: str) -> str:
        return text if len(text) < 4000 else f"{text[:2000]}\n[...]\n{text[-2000:]}"

    return "".join(
        f"\n$ {' '.join(each.args)}\nstatus {each.returncode}"
        f"\n--- stdout\n{ends(each.stdout)}--- stderr\n{ends(each.stderr)}"
        for each in results
    )
