import os

import pytest


def pytest_runtest_setup(item):
    if item.get_closest_marker("alone") and "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("it needs the GPU to itself, so it does not run under xdist")
