"""The installed tree works wherever it is moved."""

import shutil

import pytest
from compilers import configured
from harness import BUILD, GPU, SOURCE, output, run
from opencl import Runtime, missing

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


def test_a_program_without_a_gpu_from_a_path_with_spaces(prefix):
    script = "cd /; ls /proc/self/task | wc -l; grep -c -m 1 'moved here' /proc/self/maps"
    assert output(prefix / "bin/devprint-run", "sh", "-c", script) == "1\n1\n"


@needs_cuda
def test_a_conda_environments_zstd_and_libelf_serve(prefix):
    libraries = SOURCE / ".deps/rocm/lib"
    if not libraries.is_dir():
        pytest.skip("no conda environment is installed")
    env = {"LD_LIBRARY_PATH": f"{libraries}:{BUILD}/simulated"}
    assert output(prefix / "bin/devprint-run", *PIECES[:2], GPU / "zstd.fatbin", env=env) == WHOLE


def build_consumer(prefix, folder, body):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(consumer CXX)
        find_package(devprint 0.1 REQUIRED)
        {body}
    """)
    output("cmake", "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    output("cmake", "--build", "build", cwd=folder, timeout=300)


def test_an_opencl_program_prints_whole_lines_preloaded_or_linked(prefix, tmp_path):
    if reason := missing("debian-pocl"):
        pytest.skip(reason)
    shutil.copy(SOURCE / "examples/opencl_assert.cpp", tmp_path)
    headers = [configured(f"DEVPRINT_OPENCL_{part}_DIR") for part in ("INCLUDE", "BINDINGS")]
    loader = configured("DEVPRINT_OPENCL_LOADER")
    body = f"""
        include_directories(SYSTEM "{headers[0]}" "{headers[1]}")
        add_library(code OBJECT opencl_assert.cpp)
        target_compile_definitions(code PRIVATE CL_HPP_TARGET_OPENCL_VERSION=300
          CL_HPP_MINIMUM_OPENCL_VERSION=110 CL_HPP_ENABLE_EXCEPTIONS)
        add_executable(plain)
        target_link_libraries(plain code "{loader}")
        add_executable(linked)
        target_link_libraries(linked code devprint::devprint "{loader}")
    """
    build_consumer(prefix, tmp_path, body)
    options = {"env": Runtime("debian-pocl", tmp_path).env, "cwd": tmp_path, "timeout": 200}
    whole = "".join(f"main.cu:21: assertion failed in work-item {item}\n" for item in range(4))
    assert output("build/plain", **options) != whole
    assert output(prefix / "bin/devprint-run", "build/plain", **options) == whole
    assert output("build/linked", **options) == whole


def test_the_cmake_package_has_the_headers(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <devprint/wire.hpp>\nint main() { return devprint::wire::version; }"
    )
    body = "add_executable(main main.cpp)\ntarget_link_libraries(main devprint::devprint)"
    build_consumer(prefix, tmp_path, body)
    assert run(tmp_path / "build/main").returncode == 2
