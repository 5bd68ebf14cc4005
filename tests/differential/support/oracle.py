"""What it means for a run under devprint to equal the bare run."""

from collections.abc import Callable
from pathlib import Path

from harness import GPU
from side_by_side import Result, describe

PROGRAMS = GPU / "differential"
OPTIMIZED = ["cubin", "ptx"]
BUILDS = [*OPTIMIZED, "debug"]
SLOWEST = 1.03  # the time of a kernel that does not print, over stock's


def program(name: str, build: str) -> Path:
    return PROGRAMS / f"{name}_{build}"


def without_notices(stderr: str) -> str:
    lines = stderr.splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("devprint:"))


def between_marks(stdout: str) -> list[list[str]]:
    """The lines before each of the host's marks, with the mark, in an order that does not vary."""
    groups: list[list[str]] = [[]]
    for line in stdout.splitlines(keepends=True):
        groups[-1].append(line)
        if line.startswith("["):
            groups.append([])
    return [sorted(group) for group in groups]


def assert_same(
    stock: Result,
    ours: Result,
    *,
    shows: str = "device ",
    status: int = 0,
    view: Callable[[str], object] = str,
    may_notice: bool = False,
) -> None:
    """`shows` and `status` prove that the bare run did its job. `view` is applied to stdout."""
    runs = describe(stock, ours)
    assert stock.returncode == status, f"the bare run's status is not {status}{runs}"
    assert shows in stock.stdout, f"the bare run does not show {shows!r}{runs}"
    assert ours.returncode == status, f"the status differs{runs}"
    assert view(ours.stdout) == view(stock.stdout), f"stdout differs{runs}"
    errors = without_notices(ours.stderr) if may_notice else ours.stderr
    assert errors == stock.stderr, f"stderr differs{runs}"
