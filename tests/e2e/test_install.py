"""The installed tree works wherever it is moved."""

import shutil

import pytest
from harness import BUILD, GPU, output, run

SIMULATED = {"LD_LIBRARY_PATH": BUILD / "simulated"}
PIECES = [GPU / "driver_api", "module_data", GPU / "module.cubin"]
WHOLE = "T0: ok\nT1: ok\n[synced]\n"
needs_cuda = pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")


@pytest.fixture
def prefix(tmp_path):
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved here")


@needs_cuda
def test_command_through_a_link(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/devprint-run")
    assert output(tmp_path / "link", *PIECES, env=SIMULATED) == WHOLE


@needs_cuda
def test_preload_by_a_relative_link(prefix, tmp_path):
    (tmp_path / "link.so").symlink_to(prefix / "lib/libdevprint.so")
    assert output(*PIECES, env=SIMULATED | {"LD_PRELOAD": "./link.so"}, cwd=tmp_path) == WHOLE


@needs_cuda
def test_preload_without_its_core_says_so_and_the_program_runs(prefix):
    shutil.rmtree(prefix / "lib/devprint")
    result = run(prefix / "bin/devprint-run", *PIECES, env=SIMULATED)
    assert result.stdout == output(*PIECES, env=SIMULATED)
    assert result.stderr.count("\n") == 1
    assert "libdevprint-core.so" in result.stderr


def test_cmake_package(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <devprint/wire.hpp>\nint main() { return devprint::wire::version; }"
    )
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(consumer CXX)
        find_package(devprint 0.1 REQUIRED)
        add_executable(main main.cpp)
        target_link_libraries(main devprint::devprint)
    """)
    output("cmake", "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    output("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build/main").returncode == 1
