import pytest
from opencl import Runtime, missing


@pytest.fixture(scope="session")
def cl(tmp_path_factory):
    """PoCL. Tests share its folder, so that it compiles a kernel once."""
    found = [name for name in ("pocl7", "debian-pocl") if not missing(name)]
    if not found:
        pytest.skip(missing("debian-pocl"))
    return Runtime(found[0], tmp_path_factory.mktemp("pocl"))
