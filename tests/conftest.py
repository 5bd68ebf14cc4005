import pytest
from harness import GPU, has_nvidia_gpu


@pytest.fixture
def nvidia():
    if not GPU.is_dir():
        pytest.skip("the CUDA backend is not built")
    if not has_nvidia_gpu():
        pytest.skip("no NVIDIA GPU")


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest that a file's tests were all skipped, which pytest reports as success."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter is not None and not reporter.stats.get("passed"):
        session.exitstatus = 77
