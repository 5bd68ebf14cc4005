"""Compiles generated kernels into module files."""

import ctypes
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from compilers import configured
from harness import BUILD, SOURCE, run
from kernel_generator import Kernel, module_source
from oracle import BUILDS
from side_by_side import describe

SEED = int(os.environ.get("DIFFERENTIAL_SEED", "1"))


@dataclass(frozen=True)
class Module:
    source: Path
    kernels: list[Kernel]

    def file(self, build: str) -> Path:
        return self.source.with_suffix(f".{build}")


def find_nvcc() -> Path | None:
    """The build may have been made on another machine."""
    built_with = configured("DEVPRINT_NVCC") if (BUILD / "CMakeCache.txt").exists() else None
    found = shutil.which(built_with or "nvcc") or shutil.which("nvcc")
    return Path(found) if found else None


def gpu_architecture() -> str:
    """Of the first GPU, once the driver is initialised."""
    digits = []
    for attribute in (75, 76):  # the compute capability's major and minor numbers
        value = ctypes.c_int()
        status = ctypes.CDLL("libcuda.so.1").cuDeviceGetAttribute(ctypes.byref(value), attribute, 0)
        assert status == 0, f"cuDeviceGetAttribute returned {status}"
        digits.append(str(value.value))
    return "sm_" + "".join(digits)


def compile_module(module: Module, build: str, architecture: str) -> None:
    native = ["-cubin", f"-arch={architecture}", "-Xptxas=-suppress-stack-size-warning"]
    flags = {"cubin": native, "ptx": ["-ptx", "-arch=compute_75"], "debug": [*native, "-G"]}[build]
    flags += ["-std=c++17", f"-I{SOURCE}/tests/differential/programs"]
    result = run(find_nvcc(), *flags, module.source, "-o", module.file(build), timeout=300)
    assert (result.returncode, result.stderr) == (0, ""), f"seed {SEED}{describe(result)}"


def make_modules(
    kernels: list[Kernel], count: int, folder: Path, architecture: str
) -> list[Module]:
    """Deals the kernels out to `count` modules, and compiles every build of each."""
    modules = [Module(folder / f"module{i}.cu", kernels[i::count]) for i in range(count)]
    for module in modules:
        module.source.write_text(module_source(module.kernels))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [
            pool.submit(compile_module, module, build, architecture)
            for build in BUILDS
            for module in modules
        ]
    for job in jobs:
        job.result()
    return modules
