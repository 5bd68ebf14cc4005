import pytest
from harness import GPU, has_nvidia_gpu


@pytest.fixture
def nvidia():
    if not GPU.is_dir():
        pytest.skip("the CUDA backend is not built")
    if not has_nvidia_gpu():
        pytest.skip("no NVIDIA GPU")
