import pytest
from opencl import Runtime, missing

pytest.register_assert_rewrite("opencl_cases")


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    """Makes a Runtime. Tests share its folder, so that it compiles a kernel once."""

    def make(name):
        if reason := missing(name):
            pytest.skip(reason)
        folder = tmp_path_factory.getbasetemp() / name
        folder.mkdir(exist_ok=True)
        return Runtime(name, folder)

    return make


@pytest.fixture(params=["pocl7", "pocl5", "debian-pocl", "oclgrind"])
def cl(request, runtime):
    return runtime(request.param)


@pytest.fixture
def pocl7(runtime):
    return runtime("pocl7")
