"""Each idiom gives the text that its author wants, when its recording is replayed without a GPU."""

import re
from pathlib import Path

import pytest
from harness import BUILD, output
from idioms import IDIOMS, RECORDINGS, RIGHT_UNDER_STOCK, TORN_UNDER_STOCK
from wanted import check


def stock_text(name):
    """The texts of a recording, in the order in which they arrived."""
    recording = (RECORDINGS / f"{name}.txt").read_text()
    texts = re.findall(r"^(?:host|call(?: \w+){5}) (.*)\|$", recording, re.MULTILINE)
    return "".join(texts).encode().decode("unicode_escape")


@pytest.mark.parametrize("name", IDIOMS)
def test_replay(name):
    check(output(BUILD / "lines/replay", RECORDINGS / f"{name}.txt"), IDIOMS[name])


def test_there_are_enough_idioms():
    assert len(IDIOMS) >= 30


def test_program_table_and_recordings_agree():
    source = "".join(path.read_text() for path in Path(__file__).parent.glob("idioms/*.cuh"))
    names = sorted([*RIGHT_UNDER_STOCK, *TORN_UNDER_STOCK])
    assert sorted(re.findall(r"^SCENARIO\((\w+)\)", source, re.MULTILINE)) == names
    assert sorted(path.stem for path in RECORDINGS.glob("*.txt")) == names


@pytest.mark.parametrize("name", RIGHT_UNDER_STOCK)
def test_recording_is_right_as_it_arrived(name):
    check(stock_text(name), IDIOMS[name])


@pytest.mark.parametrize("name", TORN_UNDER_STOCK)
def test_recording_is_torn_as_it_arrived(name):
    with pytest.raises(AssertionError):
        check(stock_text(name), IDIOMS[name])
