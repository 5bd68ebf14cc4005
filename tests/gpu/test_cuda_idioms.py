"""Each idiom of tests/lines gives the text that its author wants."""

import pytest
from harness import GPU, RUN, output
from idioms import IDIOMS, RIGHT_UNDER_STOCK
from wanted import check

pytestmark = pytest.mark.usefixtures("nvidia")


@pytest.mark.parametrize("name", IDIOMS)
def test_text(name):
    check(output(RUN, GPU / "idioms", name), IDIOMS[name])


@pytest.mark.parametrize("name", RIGHT_UNDER_STOCK)
def test_text_under_stock(name):
    check(output(GPU / "idioms", name), IDIOMS[name])
