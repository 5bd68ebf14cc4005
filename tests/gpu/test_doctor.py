"""devprint doctor on a real GPU. It needs only bin/ and lib/ of the build."""

import re
from pathlib import Path

import pytest
from harness import BUILD, RUN, has_amd_gpu, run
from opencl import Runtime

ALL_HOLD = "prompt, whole, faithful, lossless, harmless: yes"
NO_OPENCL = {"OCL_ICD_VENDORS": "/no/such/folder/"}


def doctor(env: dict[str, object]) -> str:
    """The report, with single spaces. It must find no problem."""
    result = run(BUILD / "bin/devprint", "doctor", env=env, timeout=400)
    print(result.stdout)
    assert (result.returncode, result.stderr) == (0, "")
    return " ".join(result.stdout.split())


@pytest.mark.usefixtures("nvidia")
def test_cuda() -> None:
    # With the variable, a GPU that is not grafted by default is no problem either.
    text = doctor({**NO_OPENCL, "DEVPRINT_GRAFT": "always"})
    gpus = re.findall(r"device \d+: .*?, (sm_\d+) PTX (.*?) machine code (.*?) machine code,", text)
    assert gpus
    for architecture, ptx, cubin in gpus:
        assert ptx == ALL_HOLD
        assert cubin == ALL_HOLD if architecture == "sm_90" else "whole: no" in cubin
    assert text.count(f"{ALL_HOLD} --graft always passed") == len(gpus)


@pytest.mark.usefixtures("nvidia")
def test_the_flood_fits_the_enlarged_fifo() -> None:
    """Or the doctor would report a loss on each GPU that keeps the driver's printf."""
    probe = [BUILD / "lib/devprint/devprint-doctor", "--probe", "CUDA", 0, "cubin"]
    result = run(RUN, "--graft", "never", *probe)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("line ") == 131_072
    assert result.stdout.startswith("[start]\n[host]\n")
    assert result.stdout.endswith("[waited]\n")


@pytest.mark.usefixtures("nvidia")
def test_nvidia_opencl(tmp_path: Path) -> None:
    text = doctor({**Runtime("nvidia", tmp_path).env, "DEVPRINT_GRAFT": "always"})
    if "on NVIDIA CUDA" not in text:
        pytest.skip("NVIDIA's OpenCL is not installed")
    assert "OpenCL C prompt, whole, faithful, harmless: yes" in text


@pytest.mark.skipif(not has_amd_gpu(), reason="no AMD GPU")
def test_hip() -> None:
    assert "hiprtc prompt, faithful, lossless, harmless: yes" in doctor({**NO_OPENCL})
