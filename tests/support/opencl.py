"""Runs OpenCL programs on a chosen runtime, for the tests and the benchmark."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, RUN, SOURCE, output, run

HOST = BUILD / "opencl/host"
TAG = BUILD / "opencl/tag"
ASSERT = SOURCE / "tests/opencl/kernels/assert.cl"
STEP = "barrier(CLK_LOCAL_MEM_FENCE);"

# The library of each runtime, as an .icd file names it.
LIBRARIES = {
    "pocl7": SOURCE / ".deps/pocl/lib/libpocl.so.2",
    "pocl5": SOURCE / ".deps/pocl5/lib/libpocl.so.2",
    "debian-pocl": Path("/usr/lib/x86_64-linux-gnu/libpocl.so.2"),
    "oclgrind": Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so"),
    "rusticl": SOURCE / ".deps/mesa/usr/lib/x86_64-linux-gnu/libRusticlOpenCL.so.1",
    "nvidia": Path("libnvidia-opencl.so.1"),
}


def missing(name: str) -> str | None:
    """Why the host program cannot run on a runtime, if it cannot."""
    if not HOST.exists():
        return "the OpenCL host program is not built"
    library = LIBRARIES[name]
    return f"{name} is not installed" if library.is_absolute() and not library.exists() else None


@dataclass
class Runtime:
    name: str
    folder: Path  # for its files, and its caches

    @property
    def env(self) -> dict[str, object]:
        vendors = self.folder / "vendors"
        vendors.mkdir(exist_ok=True)
        (vendors / "only.icd").write_text(f"{LIBRARIES[self.name]}\n")
        return {
            "OCL_ICD_VENDORS": vendors,
            "XDG_CACHE_HOME": self.folder / "cache",
            "RUSTICL_ENABLE": "llvmpipe",
        }

    def file(self, text: str | bytes, name: str = "program.cl") -> Path:
        path = self.folder / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def kernel(self, body: str, before: str = "") -> list[object]:
        """The host's steps that build a kernel with this body, in which `id` is the local id."""
        start = "__kernel void k(__global char* data) {\nconst int id = get_local_id(0);"
        source = self.file(f"{before}\n{start}\n{body}\n}}\n")
        return ["source", source, "build", "kernel", "k"]

    def run(self, *steps: object) -> subprocess.CompletedProcess[str]:
        return run(RUN, HOST, *steps, env=self.env, timeout=200)

    def output(self, *steps: object) -> str:
        return output(RUN, HOST, *steps, env=self.env, timeout=200)

    def stock(self, *steps: object) -> subprocess.CompletedProcess[str]:
        return run(HOST, *steps, env=self.env, timeout=200)


def assertions(items: int, launches: int = 1) -> list[str]:
    """The lines of assert.cl, sorted."""
    text = "main.cu:21: void testKernel(int): Device-side assertion `gid < N' failed."
    return sorted([f"{item} {text} {item}" for item in range(items)] * launches)


def lines(text: str) -> list[str]:
    return sorted(text.splitlines())
