"""The device headers under HIP: real builds, and their tags through ROCm's real formatter."""

import re
import shutil

import pytest
from compilers import HEADERS, configured
from harness import BUILD, RUN, SOURCE, output, run
from library_cases import MISSING_LIBRARY

DEVICE_LIBRARIES = SOURCE / ".deps/rocm-device/lib/amdgcn/bitcode"


@pytest.fixture
def kernels(rocm):
    return BUILD / f"hip/rocm{rocm['ROCM_VERSION']}_tagged"


def test_lines_are_whole_and_shared_ones_stay_shared(kernels):
    lines = output(RUN, kernels, "lines").split("\n")[:-1]
    lines.remove("plain \x1edevprint1")
    whole = [(f"T{i}:   ab {i / 2} c 4 {10 + i:x}", f"{'x' * 1000}{10 + i:x}") for i in range(4)]
    assert lines == [*sum(whole, ()), "0 1 2 3 ", "[synced]"]


def test_a_shared_line_ends_where_the_threads_own_lines_begin(kernels):
    own = "".join(f"thread {thread} done\n" for thread in range(4))
    assert output(RUN, kernels, "shared_then_own") == "0 1 2 3 \n" + own


def test_a_program_built_with_earlier_headers_is_told_to_rebuild(kernels):
    result = run(RUN, kernels, "earlier_headers")
    assert result.stdout == "plain\n"
    assert result.stderr.count("\n") == 1
    assert "earlier version of devprint's headers" in result.stderr
    assert "rebuild" in result.stderr


def test_logs_have_their_origin_and_are_filtered(kernels):
    result = run(RUN, "--level", "info", "--thread", "*,1,0", kernels, "logs")
    assert result.stderr.splitlines() == [
        f"[warn] tagged_kernels.cpp:7 block 0,0,0 thread {x},1,0: {2 + x}" for x in range(2)
    ]


def test_channel(kernels):
    assert output(RUN, kernels, "channel") == "46\n"


def test_a_wait_for_another_stream_closes_no_line(kernels):
    assert output(RUN, kernels, "other_stream") == "[other stream]\n0123[synced]\n"


def test_an_open_line_shows_without_a_sync(kernels):
    assert output(RUN, kernels, "no_sync") == "dots...[later]\n"


def test_without_the_library_there_is_one_message_and_no_tag(kernels):
    text = output(kernels, "logs")
    assert text.startswith(MISSING_LIBRARY)
    assert text.count("\n") == 1
    assert text.endswith("\n")


def compile_for(architecture, *arguments):
    if architecture == "gfx90a":
        compiler = [configured("DEVPRINT_HIPCC")]
    else:
        compiler = [shutil.which("clang++-22") if DEVICE_LIBRARIES.is_dir() else None]
        compiler += [
            f"--rocm-path={SOURCE}/.deps/rocm",
            f"-isystem{SOURCE}/.deps/hip/usr/include",  # conda's runtime has no headers
            f"--rocm-device-lib-path={DEVICE_LIBRARIES}",
        ]
        compiler += ["-D__AMDGCN_WAVEFRONT_SIZE=64", "-O2"]
    if compiler[0] is None:
        pytest.skip(f"there is no compiler for {architecture}")
    options = [f"--offload-arch={architecture}", "-std=c++17", f"-I{HEADERS}", "-x", "hip"]
    result = run(*compiler, *options, *arguments, timeout=300)
    assert result.returncode == 0, result.stderr
    assert "devprint/" not in result.stderr
    return result.stdout


both_architectures = pytest.mark.parametrize("architecture", ["gfx90a", "gfx942"])


@both_architectures
def test_every_kind_of_value_builds(architecture, tmp_path):
    compile_for(architecture, "-c", SOURCE / "tests/library/values.cu", "-o", tmp_path / "values.o")
    assert f"amdgcn-amd-amdhsa--{architecture}".encode() in (tmp_path / "values.o").read_bytes()


@both_architectures
def test_printf_h_sends_only_tags_and_by_content(architecture, tmp_path):
    source = tmp_path / "user.hip"
    source.write_text("""
#include <hip/hip_runtime.h>
#include <cstdio>
__host__ __device__ void both() { std::printf("%f\\n", 1.5F); }
__global__ void kernel(const char* format) { printf(format, 'c', "text"); printf("\\n"); both(); }
int main() { both(); return ::printf("host\\n"); }
""")
    forced = ["-include", "devprint/printf.h", source]
    compile_for(architecture, "-c", *forced, "-o", tmp_path / "user.o")
    emit = ["--cuda-device-only", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    code = compile_for(architecture, *emit, *forced)
    # Only printf.h's own calls: the message about the library, then a format and its tag.
    calls = re.findall(r"call .*@__ockl_printf_(begin|append_\w+)", code)
    assert calls == ["begin", "append_string_n"] * 2 + ["append_string_n"]
