"""Fails the tests that skip for a reason which is not listed in the file $EXPECTED_SKIPS.

Without that variable any test may skip. For pytest this is a plugin. For CTest it is a command
that reads the report of `ctest --output-junit REPORT`: skips.py REPORT.
"""

import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

import pytest

Report = TypeVar("Report", pytest.CollectReport, pytest.TestReport)


def read_reasons() -> set[str] | None:
    if not (path := os.environ.get("EXPECTED_SKIPS")):
        return None
    lines = map(str.strip, Path(path).read_text().splitlines())
    return {line for line in lines if line and not line.startswith("#")}


REASONS = read_reasons()


def complaint(reason: str) -> str:
    return f"unexpected skip: {reason} (not a reason in {os.environ['EXPECTED_SKIPS']})"


def checked(report: Report) -> Report:
    # Only a skip has a tuple here. An expected failure, which also counts as skipped, has not.
    if REASONS is not None and report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in REASONS:
            report.outcome = "failed"
            report.longrepr = complaint(reason)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    return checked((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    return checked((yield))


def check_ctest(report: Path) -> list[str]:
    """What is wrong. A skipped test must print an expected reason on a line of its own."""
    if REASONS is None:
        return []
    found = []
    for test in ElementTree.parse(report).iter("testcase"):
        name, status = test.attrib["name"], test.attrib["status"]
        said = test.findtext("system-out", "").strip()
        # The plugin has already judged each test of a pytest file that ran.
        if status in ("run", "fail") or (status == "notrun" and name.endswith(".py")):
            continue
        if REASONS.isdisjoint(map(str.strip, said.splitlines())):
            found.append(f"{name}: {complaint(said or 'it gives no reason')}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(check_ctest(Path(sys.argv[1]))) or None)
