"""What the headers accept and reject, under nvcc, NVRTC and g++."""

import re

import pytest
from compilers import HEADERS, configured, nvcc, nvrtc
from harness import GPU, run

pytestmark = pytest.mark.skipif(not (GPU / "formats").exists(), reason="CUDA is not built")

EVERYTHING = """
#include <devprint/channel.hpp>
#include <devprint/log.hpp>
#include <devprint/ostream.hpp>
struct pair { int a; float b; };
__device__ devprint::ostream& operator<<(devprint::ostream& out, pair p) { return out << p.a; }
__device__ void show(devprint::ostream& out) { out << 1 << devprint::endl; }
extern "C" __global__ void kernel(const float* values, const char* format) {
  devprint::println("{} {:>9} {:.2f}", threadIdx, pair{}, devprint::span(values, 3));
  devprint::print(format, devprint::format("{:x}", 1));
  devprint::cout << pair{} << devprint::setw(3) << 1.5 << devprint::endl;
  show(devprint::cerr);
  DEVPRINT_LOG_INFO("{}", true);
  devprint::log_error("{}", 'c');
  devprint::channel<pair>("pairs").send({});
}
"""

MISTAKES = {
    '"{} {}", 1': "needs more arguments",
    '"%d", 1': "no {} for some of its arguments",
    '"{:d}", 1.5': "does not suit its argument",
    '"{:.2}", 1': "does not suit its argument",
    '"{::s}", threadIdx': "does not suit its argument",
    '"{", 1': "brace has no partner",
    '"{0} {}", 1, 2': "mixes {} with numbered",
    '"{:5y}", 1': "not of the form",
    '"{:{}}", 1, 2.0': "no integer",
    '"{:999999999}", 1': "over 2^28",
}


def kernel_of(calls):
    """The calls are on lines 3 and up."""
    return "#include <devprint/log.hpp>\n__global__ void k() {\n" + ";\n".join(calls) + ";\n}\n"


def errors_of(compiler, source, standard, tmp_path):
    """None if the source compiles."""
    if compiler == "nvrtc":
        if configured("DEVPRINT_NVRTC") is None:
            pytest.skip("NVRTC is not installed")
        ptx, log = nvrtc(source, f"-std=c++{standard}")
        assert ptx is None or log == ""
        return log if ptx is None else None
    path = tmp_path / "user.cu"
    path.write_text(source)
    result = nvcc(f"-std=c++{standard}", "-Werror=all-warnings", "-c", path, "-o", f"{path}.o")
    return result.stderr if result.returncode else None


both_compilers = pytest.mark.parametrize("compiler", ["nvcc", "nvrtc"])


@both_compilers
@pytest.mark.parametrize("standard", [17, 20])
def test_everything_compiles_without_a_warning(compiler, standard, tmp_path):
    assert errors_of(compiler, EVERYTHING, standard, tmp_path) is None


@both_compilers
@pytest.mark.parametrize("macro", ["DEVPRINT_PRINTLN", "DEVPRINT_LOG_WARN"])
def test_macros_name_each_mistake_at_its_line(compiler, macro, tmp_path):
    errors = errors_of(compiler, kernel_of(f"{macro}({call})" for call in MISTAKES), 17, tmp_path)
    found = re.findall(r"user\.cu\((\d+)\): error: (.*)", errors)
    assert [int(line) for line, _ in found] == list(range(3, 3 + len(MISTAKES))), errors
    for (_, message), cause in zip(found, MISTAKES.values(), strict=True):
        assert cause in message


@both_compilers
@pytest.mark.parametrize("function", ["println", "log_info", "format"])
def test_plain_calls_are_checked_in_cpp20(compiler, function, tmp_path):
    errors = errors_of(
        compiler, kernel_of([f'(void)devprint::{function}("{{:d}}", 1.5)']), 20, tmp_path
    )
    assert ("user.cu(3)" if compiler == "nvcc" else "user.cu") in errors


def test_host_calls_are_checked_in_cpp20(tmp_path):
    path = tmp_path / "user.cpp"
    path.write_text('#include <devprint/print.hpp>\nint main() { devprint::print("{} {}", 1); }\n')
    errors = run("g++", "-std=c++20", f"-I{HEADERS}", "-fsyntax-only", path).stderr
    assert "user.cpp:2" in errors
    assert "format_does_not_match_its_arguments" in errors


@both_compilers
def test_types_that_cannot_be_sent_are_explained(compiler, tmp_path):
    source = """
#include <devprint/channel.hpp>
struct owner { __device__ ~owner() {} };
__global__ void k() {
  devprint::channel<owner>("a");
  devprint::channel<int>("a name of more than thirty-two bytes");
}
"""
    errors = errors_of(compiler, source, 17, tmp_path)
    opaque = kernel_of(["struct opaque { int a[3]; }", 'devprint::println("{}", opaque{})'])
    errors += errors_of(compiler, opaque, 17, tmp_path)
    for cause in ("specialize devprint::formatter", "trivially copyable", "at most 32 bytes"):
        assert cause in errors


def test_halves_print_with_their_conversions_turned_off(tmp_path):
    source = "#define __CUDA_NO_HALF_CONVERSIONS__\n#define __CUDA_NO_BFLOAT16_CONVERSIONS__\n"
    source += "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
    source += kernel_of(['DEVPRINT_PRINTLN("{:f} {:f}", __half(), __nv_bfloat162())'])
    assert errors_of("nvcc", source, 17, tmp_path) is None


def test_every_architecture_builds(tmp_path):
    path = tmp_path / "user.cu"
    path.write_text(kernel_of(['devprint::log_info("{}", 1)']))
    result = nvcc("-arch=all", "-fatbin", "-Werror=all-warnings", path, "-o", tmp_path / "out")
    assert result.returncode == 0, result.stderr


def test_calls_below_the_minimum_level_leave_no_code(tmp_path):
    path = tmp_path / "user.cu"
    path.write_text(kernel_of(['devprint::log_warn("{}", 1)', 'DEVPRINT_LOG_INFO("text")']))
    assert nvcc("-DDEVPRINT_MIN_LEVEL=error", "-ptx", path, "-o", tmp_path / "out").returncode == 0
    assert not re.search("vprintf|call", (tmp_path / "out").read_text())


def test_calls_share_their_stack(tmp_path):
    path = tmp_path / "user.cu"
    calls = ['devprint::cout << "x" << threadIdx.x', 'devprint::println("{}", threadIdx.x)']
    path.write_text(kernel_of(10 * calls))
    report = nvcc("-arch=sm_90", "-cubin", "-Xptxas=-v", path, "-o", tmp_path / "out").stderr
    assert int(re.search(r"(\d+) bytes cumulative stack", report)[1]) < 1200


def test_one_println_fits_32_registers(tmp_path):
    calls = [
        '"hello"',
        '"{} {:.3f}", threadIdx.x, 0.5 * threadIdx.y',
        '"{} {}", blockIdx, "text"',
        '"{} {} {} {}", clock(), clock64(), sinf(threadIdx.x), 1.0 / clock()',
    ]
    for call in calls:
        path = tmp_path / "user.cu"
        path.write_text(kernel_of([f"devprint::println({call})"]))
        report = nvcc("-arch=sm_90", "-cubin", "-Xptxas=-v", path, "-o", tmp_path / "out").stderr
        assert int(re.search(r"Used (\d+) registers", report)[1]) <= 32, call
