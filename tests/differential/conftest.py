import os

import pytest


@pytest.fixture(autouse=True)
def refuse_to_share(request):
    if request.node.get_closest_marker("alone") and "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("it needs the GPU to itself, so it does not run under xdist")
