"""scripts/setup, on a stand-in for a bare system, puts no part of a GPU's SDK outside .deps/."""

import os
import re
import shutil

import pytest
from harness import SOURCE, output

# As in Debian 12, less most of the ordinary libraries.
DEPENDENCIES = {
    "hipcc": ["clang-15", "rocm-device-libs", "rocminfo", "libamdhip64-dev"],
    "libamdhip64-dev": ["libamdhip64-5", "libamd-comgr-dev", "libhsa-runtime-dev"],
    "libamdhip64-5": ["libamd-comgr2", "libhsa-runtime64-1", "libnuma1"],
    "libhsa-runtime64-1": ["libhsakmt1", "libelf1"],
    "pocl-opencl-icd": ["libpocl2"],
    "mesa-opencl-icd": ["ocl-icd-libopencl1", "libclc-15"],
}
TOOLS = {
    "sudo": 'exec "$@"',
    "dpkg-query": "exit 1",
    "dpkg-deb": 'touch "$3/$(basename "$2" .deb)"',
    "apt-cache": "case $3 in "
    + "".join(
        f"{name}) printf '  Depends: %s\\n' {' '.join(needs)};; "
        for name, needs in DEPENDENCIES.items()
    )
    + "esac",
    "apt-get": """
        for word; do case $1:$word in
          *:-* | *=* | "$1:$1") ;;
          install:*) echo "$word" >>"$LOG";;
          download:*) touch "$word.deb";;
        esac; done""",
    "python3": 'while [ "$1" != --target ]; do shift; done; mkdir -p "$2"',
    "micromamba": 'while [ "$1" != -p ]; do shift; done; mkdir -p "$2"',
}


@pytest.mark.parametrize("level", ["build", "test", "ci"])
def test_no_sdk_is_installed_system_wide(level, tmp_path):
    shutil.copytree(SOURCE / "scripts", tmp_path / "scripts")
    for name, body in TOOLS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LOG": tmp_path / "log"}
    output(tmp_path / "scripts/setup", level, env=env)

    # The loader is installed only where the system has none.
    installed = set((tmp_path / "log").read_text().split()) - {"ocl-icd-libopencl1"}
    sdk = re.compile("hip|hsa|rocm|comgr|opencl|spirv-headers|cuda")
    assert [name for name in installed if sdk.search(name)] == []
    assert (tmp_path / ".deps/hip/libamdhip64-dev").exists()
    assert (tmp_path / ".deps/opencl/opencl-c-headers").exists()
    if level == "ci":
        assert {"clang-15", "libnuma1", "libelf1", "libpocl2", "libclc-15"} <= installed
        assert (tmp_path / ".deps/rocm5/libhsakmt1").exists()
    assert ".deps/" not in output(tmp_path / "scripts/setup", level, env=env)
