"""A wanted text allows the orders that it names, and no others."""

import itertools

import pytest
from wanted import any_order, check, in_order, interleaved


def accepts(text, wanted):
    try:
        check(text, wanted)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(
    ("wanted", "texts"),
    [
        ("abc", {"abc"}),
        (in_order("a", any_order("b", "c")), {"abc", "acb"}),
        (any_order(in_order("a", "b"), "c"), {"abc", "cab"}),
        (any_order("a", "ab", "a"), {"aaba", "aaab", "abaa"}),
        (interleaved(in_order("a", "b"), "c"), {"abc", "acb", "cab"}),
        (interleaved("ab", "c"), {"abc", "cab"}),
    ],
)
def test_accepted_texts(wanted, texts):
    candidates = ("".join(text) for n in range(5) for text in itertools.product("abc", repeat=n))
    assert {text for text in candidates if accepts(text, wanted)} == texts


def test_message_shows_the_first_wrong_line():
    with pytest.raises(AssertionError) as failure:
        check("head\nb\nc\n", in_order("head\n", any_order("a\n", "b\n")))
    assert str(failure.value).splitlines() == [
        r"line 3, after 'head\nb\n'",
        r"wanted 'a\n'",
        r"found  'c\n'",
    ]
