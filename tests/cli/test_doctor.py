"""devprint doctor: on real OpenCL and ROCm runtimes, and on stand-ins for the GPUs' drivers."""

import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import pytest
from harness import BUILD, GPU, ROCM_LIBRARIES, has_amd_gpu, has_nvidia_gpu, output, run
from opencl import Runtime, missing

ALL_HOLD = "prompt, whole, faithful, lossless, harmless: yes"
SIMULATED_ROCM = BUILD / "cli/rocm"
REAL_ROCM = {"5.2": ROCM_LIBRARIES[5], "6.3": ROCM_LIBRARIES[6]}

pytestmark = pytest.mark.skipif(
    has_nvidia_gpu() or has_amd_gpu(), reason="a real GPU would add findings of its own"
)
needs_cuda = pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")
needs_hip = pytest.mark.skipif(not SIMULATED_ROCM.is_dir(), reason="the HIP backend is not built")


def doctor(env: Mapping[str, object], *words: object, tree: Path = BUILD) -> tuple[int, str]:
    """The exit status, and the report with single spaces. There is no OpenCL unless env has it."""
    env = {"OCL_ICD_VENDORS": "/no/such/folder/", **env}
    result = run(tree / "bin/devprint", "doctor", *words, env=env, timeout=300)
    assert result.stderr == ""
    assert ("PROBLEM" in result.stdout) == (result.returncode == 1), result.stdout
    assert result.stdout.count("PROBLEM: ") == result.stdout.count("fix: ")
    return result.returncode, " ".join(result.stdout.split())


def on_cuda(*words: object, tree: Path = BUILD, **env: object) -> tuple[int, str]:
    return doctor({"LD_LIBRARY_PATH": BUILD / "simulated", **env}, *words, tree=tree)


def opencl(name: str, folder: Path) -> dict[str, object]:
    if reason := missing(name):
        pytest.skip(reason)
    return Runtime(name, folder).env


def test_no_device_is_a_problem() -> None:
    status, text = doctor({})
    assert status == 1
    assert re.search(r"CUDA: (built|left out).* HIP: (built|left out).* OpenCL: ", text)
    assert "there is no device to test" in text


@pytest.mark.parametrize("name", ["pocl7", "pocl5", "debian-pocl", "oclgrind"])
def test_tagged_opencl_runtimes(name: str, tmp_path: Path) -> None:
    status, text = doctor(opencl(name, tmp_path))
    assert status == 0, text
    assert ("Oclgrind" if name == "oclgrind" else "Portable Computing Language") in text
    assert "whole, faithful, harmless: yes" in text
    assert "lossless: up to the runtime's buffer" in text
    holds_text = "Portable Computing Language 3." in text
    assert ("prompt: at each wait, but not while" if holds_text else "prompt, whole") in text


def test_an_untagged_opencl_runtime(tmp_path: Path) -> None:
    _, text = doctor(opencl("rusticl", tmp_path))
    assert "whole: no" in text
    assert "because: devprint does not know how rusticl" in text


def test_each_platform_is_tested(tmp_path: Path) -> None:
    opencl("oclgrind", tmp_path)
    (tmp_path / "vendors/only.icd").rename(tmp_path / "vendors/other.icd")
    status, text = doctor(opencl("debian-pocl", tmp_path))
    assert status == 0, text
    assert "2 devices tested" in text
    assert text.count("whole, faithful") == 2


@needs_cuda
def test_a_tested_architecture() -> None:
    status, text = on_cuda()
    assert status == 0, text
    assert f"Simulated GPU, sm_90 PTX {ALL_HOLD} machine code {ALL_HOLD}" in text
    assert "--graft always passed" in text


@needs_cuda
@pytest.mark.parametrize("architecture", [75, 86, 100, 121])
def test_an_untested_architecture_that_can_be_grafted(architecture: int) -> None:
    status, text = on_cuda(SIMULATED_ARCHITECTURE=architecture)
    assert status == 1
    for code in ("PTX", "machine code"):
        assert f"{code} prompt, faithful, harmless: yes whole: no" in text
    assert "--graft always passed" in text
    assert "fix: export DEVPRINT_GRAFT=always" in text


@needs_cuda
def test_the_named_fix_ends_the_problem() -> None:
    assert on_cuda(SIMULATED_ARCHITECTURE=86, DEVPRINT_GRAFT="always")[0] == 0


@needs_cuda
def test_a_graft_that_crashes_is_a_problem_only_if_it_is_on() -> None:
    status, text = on_cuda(SIMULATED_ARCHITECTURE=86, SIMULATED_FAULT="graft")
    assert status == 0
    assert "--graft always failed: the test crashed (Segmentation fault)" in text
    status, text = on_cuda(
        SIMULATED_ARCHITECTURE=86, SIMULATED_FAULT="graft", DEVPRINT_GRAFT="always"
    )
    assert "PROBLEM: DEVPRINT_GRAFT is always, which fails on this GPU" in text
    status, text = on_cuda(SIMULATED_FAULT="graft")
    assert "PROBLEM: the test crashed (Segmentation fault) fix: it works without devprint" in text


@needs_cuda
@pytest.mark.parametrize(
    ("variable", "value", "status", "finding"),
    [
        ("SIMULATED_FAULT", "crash", 1, "crashed (Segmentation fault) fix: it fails without"),
        ("SIMULATED_FAULT", "loss", 1, "lossless: NO: 384 bytes were lost"),
        ("SIMULATED_FAULT", "noise", 1, "faithful: NO: 4 bytes were added"),
        ("SIMULATED_FAULT", "miscount", 1, "harmless: NO: the kernel computed wrong results"),
        ("SIMULATED_REFUSAL", 1, 0, "--graft always failed: the driver refused it once grafted"),
        ("SIMULATED_ARCHITECTURE", 110, 0, "always failed: devprint has no printf for sm_110"),
        ("SIMULATED_ARCHITECTURE", 70, 0, "not tested: the nvcc that built devprint has none"),
        ("SIMULATED_VERSION", 12040, 0, f"PTX {ALL_HOLD} machine code not tested"),
        ("SIMULATED_INIT_ERROR", 100, 1, "no device: check nvidia-smi"),
        ("SIMULATED_INIT_ERROR", 803, 1, "(803) fix: the driver's kernel module and library"),
        ("DEVPRINT_GRAFT", "maybe", 1, "PROBLEM: DEVPRINT_GRAFT: 'maybe' is not"),
        ("DEVPRINT_GROUPING", "arrival", 0, "is set; the tests run without it"),
    ],
)
def test_findings(variable: str, value: object, status: int, finding: str) -> None:
    found = on_cuda(**{variable: value})
    assert finding in found[1]
    assert found[0] == status


@needs_cuda
def test_a_hang_is_a_finding() -> None:
    status, text = on_cuda("--timeout", 2, SIMULATED_FAULT="hang")
    assert status == 1
    assert "PROBLEM: the test did not end in 2 s" in text


def test_a_runtime_that_does_not_load(tmp_path: Path) -> None:
    (tmp_path / "libcuda.so.1").write_text("damaged")
    _, text = doctor({"LD_LIBRARY_PATH": tmp_path})
    assert "PROBLEM: libcuda.so.1 does not load" in text


@needs_cuda
def test_a_moved_tree_and_a_damaged_one(tmp_path: Path) -> None:
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    tree = (tmp_path / "first").rename(tmp_path / "moved here")
    assert on_cuda(tree=tree)[0] == 0
    assert "no device code" in output(tree / "bin/devprint", "inspect", "/bin/true")
    (tree / "lib/devprint/libdevprint-core.so").unlink()
    assert "PROBLEM: devprint's core does not load" in on_cuda(tree=tree)[1]
    (tree / "lib/libdevprint.so").unlink()
    assert "libdevprint.so is missing" in on_cuda(tree=tree)[1]
    shutil.rmtree(tree / "lib")
    assert "devprint-doctor: No such file" in run(tree / "bin/devprint", "doctor").stderr


@needs_hip
@pytest.mark.parametrize("version", REAL_ROCM)
def test_real_rocm_has_no_device(version: str, tmp_path: Path) -> None:
    if not (REAL_ROCM[version] / f"libamdhip64.so.{version[0]}").exists():
        pytest.skip(f"ROCm {version} is not installed")
    (tmp_path / "lib").symlink_to(REAL_ROCM[version])
    _, text = doctor({"ROCM_PATH": tmp_path, "LD_LIBRARY_PATH": REAL_ROCM[version]})
    assert f"libamdhip64.so.{version[0]}, HIP {version} no device: check rocminfo" in text


@needs_hip
def test_a_hip_device() -> None:
    status, text = doctor({"ROCM_PATH": SIMULATED_ROCM})
    assert status == 0, text
    assert "prompt, faithful, lossless, harmless: yes whole: each call" in text


@needs_hip
def test_a_hip_device_without_atomics() -> None:
    _, text = doctor({"ROCM_PATH": SIMULATED_ROCM, "SIMULATED_NO_ATOMICS": 1})
    assert "PROBLEM: the device has no PCIe atomics" in text
    assert "fix: compile with -mprintf-kind=buffered" in text


COMPILE = """
import ctypes, sys
hiprtc, program = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
source = open(sys.argv[2], "rb").read()
assert hiprtc.hiprtcCreateProgram(ctypes.byref(program), source, b"test.hip", 0, None, None) == 0
options = (ctypes.c_char_p * 1)(b"--offload-arch=gfx90a")
assert hiprtc.hiprtcCompileProgram(program, 1, options) == 0
size = ctypes.c_size_t()
hiprtc.hiprtcGetCodeSize(program, ctypes.byref(size))
code = ctypes.create_string_buffer(size.value)
hiprtc.hiprtcGetCode(program, code)
open(sys.argv[3], "wb").write(code.raw)
"""


@needs_hip
def test_real_hiprtc_compiles_the_self_test(tmp_path: Path) -> None:
    hiprtc = REAL_ROCM["6.3"] / "libhiprtc.so.6"
    if not hiprtc.exists():
        pytest.skip("ROCm 6.3 is not installed")
    source, code = tmp_path / "source", tmp_path / "code"
    doctor({"ROCM_PATH": SIMULATED_ROCM, "SIMULATED_SOURCE": source})
    output(sys.executable, "-c", COMPILE, hiprtc, source, code, timeout=300)
    assert "Can print:\n    devprint_self_test\n" in output(BUILD / "bin/devprint", "inspect", code)
