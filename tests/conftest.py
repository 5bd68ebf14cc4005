import pytest
from harness import BUILD, GPU, SOURCE, has_nvidia_gpu, knows_rocm, rocm_flood

pytest_plugins = ["skips"]


@pytest.fixture
def nvidia():
    if not GPU.is_dir():
        pytest.skip("the CUDA backend is not built")
    if not has_nvidia_gpu():
        pytest.skip("no NVIDIA GPU")


def rocm_environment(version):
    if not knows_rocm(version):
        pytest.skip(f"the tests do not know where this ROCm {version} has its formatter")
    path = f"{SOURCE}/tests/support:{BUILD}/python"
    return {"ROCM_VERSION": version, "PYTHONPATH": path, "DEVPRINT_BUILD_DIR": BUILD}


@pytest.fixture(params=[5, 6])
def rocm(request):
    """The environment of a script that imports tests/support/rocm.py, for each real runtime."""
    return rocm_environment(request.param)


@pytest.fixture
def newest_rocm():
    if not rocm_flood(6).exists():
        return rocm_environment(5)
    # As in a conda environment: pyzmq would otherwise load a libstdc++ too old for this runtime.
    return rocm_environment(6) | {"LD_LIBRARY_PATH": SOURCE / ".deps/rocm/lib"}


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest that a file's tests were all skipped, which has no status in pytest."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    stats = reporter.stats if reporter is not None else {}
    is_clean = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if is_clean and stats.get("skipped") and not stats.get("passed"):
        session.exitstatus = 77
