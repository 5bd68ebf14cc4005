"""devprint inspect, on what nvcc, hipcc and clang make of sample.cu."""

import os
import shutil
import struct
import zlib
from pathlib import Path

import pytest
from compilers import configured
from harness import BUILD, GPU, output, run

DEVPRINT = BUILD / "bin/devprint"
SAMPLES = BUILD / "seeds/inspect_fuzzer"
SOURCE = Path(__file__).parent / "sample.cu"

DIRECT = "void demo::direct<float>(float)"
NESTED = "demo::nested(int)"
BY_POINTER = "demo::by_pointer(int)"
LEAF = "demo::leaf(int*)"
ACROSS = "demo::across(int)"
GRAFTED = "printf is grafted"
HIP_TARGETS = "AMD code for gfx90a:xnack-, gfx1030"


def sample(name: str) -> Path:
    if not (SAMPLES / name).exists():
        pytest.skip(f"the compiler for {name} is not installed")
    return SAMPLES / name


def tool(name: str) -> str:
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class Group:
    """What the report says under one heading."""

    def __init__(self, lines: list[str]) -> None:
        self.says = " ".join("\n".join(lines).partition("  Cannot print:\n")[0].split())
        lists: dict[str, set[str]] = {"Can": set(), "May": set(), "Cannot": set()}
        heading = ""
        for line in lines:
            if line.startswith("    "):
                lists[heading].add(line[4:])
            else:
                heading = line.split()[0]
        self.printing, self.possible, self.silent = lists.values()


def inspect(*words: object, **env: object) -> dict[str, Group]:
    _, *blocks = output(DEVPRINT, "inspect", *words, env=env).split("\n\n")
    return {lines[0]: Group(lines[1:]) for lines in map(str.splitlines, blocks)}


def error_for(path: Path) -> str:
    result = run(DEVPRINT, "inspect", path)
    assert result.returncode == 1, result
    assert result.stderr.startswith(f"devprint: {path}: ")
    return result.stderr


@pytest.mark.parametrize("name", ["sample.cubin", "debug.cubin"])
def test_linked_machine_code_shows_all_that_a_kernel_reaches(name: str) -> None:
    found = inspect("--all", sample(name))["CUDA machine code for sm_90"]
    assert found.printing == {DIRECT, NESTED, BY_POINTER}
    assert (found.possible, found.silent) == (set(), {"f", LEAF})
    assert GRAFTED in found.says


def test_in_ptx_a_kernel_that_calls_a_function_may_print() -> None:
    found = inspect("--all", sample("sample.ptx"))["PTX for sm_75"]
    assert found.printing == {DIRECT}
    assert (found.possible, found.silent) == ({NESTED, BY_POINTER, "f"}, {LEAF})
    assert GRAFTED in found.says
    summary = "1 module; 1 kernel can print, and 3 more may\n"
    assert summary in output(DEVPRINT, "inspect", sample("sample.ptx"))


def test_ptx_without_printf_is_silent_unless_it_needs_linking(tmp_path: Path) -> None:
    ptx = sample("sample.ptx").read_text()
    (tmp_path / "whole.ptx").write_text(ptx.replace("vprintf", "malloc"))
    assert inspect(tmp_path / "whole.ptx")["PTX for sm_75"].says == "No kernel can print."
    (tmp_path / "part.ptx").write_text(ptx.replace("vprintf", "elsewhere"))
    assert DIRECT in inspect(tmp_path / "part.ptx")["PTX for sm_75"].possible


def test_each_architecture_gets_the_grafts_decision() -> None:
    found = inspect(sample("mixed.o"))
    assert list(found) == [
        *(f"CUDA machine code for sm_{number}" for number in (80, 86, 90)),
        "PTX for sm_75",
    ]
    assert "because grafting is untested on sm_86" in found["CUDA machine code for sm_86"].says
    assert GRAFTED in found["CUDA machine code for sm_90"].says
    always = inspect(sample("mixed.o"), DEVPRINT_GRAFT="always")
    assert GRAFTED in always["CUDA machine code for sm_80, sm_86, sm_90"].says
    never = inspect(sample("mixed.o"), DEVPRINT_GRAFT="never")
    assert all("because --graft is never" in group.says for group in never.values())


@pytest.mark.parametrize("version", [1, 2])
def test_any_version_of_the_device_headers_is_noticed(version: int, tmp_path: Path) -> None:
    declaration = f".global .b8 _ZN8devprint6detail19devprint_headers_v{version}ILi0EEE[8];\n"
    (tmp_path / "file").write_text(sample("sample.ptx").read_text() + declaration)
    assert "It uses devprint's device headers" in inspect(tmp_path / "file")["PTX for sm_75"].says


def test_the_device_headers_are_noticed() -> None:
    found = inspect(sample("headers.fatbin"))
    for heading in ("CUDA machine code for sm_80", "PTX for sm_80"):
        assert "It uses devprint's device headers" in found[heading].says
        assert "demo::modern(int)" in found[heading].says
    assert "headers" not in output(DEVPRINT, "inspect", sample("mixed.o")).partition("\n")[2]


@pytest.mark.parametrize("name", ["caller.o", "caller.fatbin"])
def test_a_kernel_that_calls_into_another_unit_may_print(name: str) -> None:
    found = inspect(sample(name))
    assert list(found) == ["CUDA machine code for sm_90", "PTX for sm_90"]
    for group in found.values():
        assert (group.printing, group.possible) == (set(), {ACROSS})
        assert "not linked yet" in group.says


def test_every_kernel_may_print_in_a_unit_that_lists_no_calls(tmp_path: Path) -> None:
    old = tmp_path / "old.cubin"
    old.write_bytes(sample("callee.cubin").read_bytes().replace(b".nv.callg", b".nv.other"))
    found = inspect("--all", old)["CUDA machine code for sm_90"]
    assert (found.printing, found.possible) == ({DIRECT}, {NESTED, BY_POINTER, "f", LEAF})


def test_an_archive_of_units(tmp_path: Path) -> None:
    (tmp_path / "odd.txt").write_text("odd")
    members = [sample("caller.o"), tmp_path / "odd.txt", sample("callee.o")]
    output("ar", "rcs", tmp_path / "both.a", *members)
    found = inspect("--all", tmp_path / "both.a")
    for heading in ("CUDA machine code for sm_90", "PTX for sm_90"):
        assert found[heading].printing == {DIRECT}
        assert found[heading].possible == {ACROSS, NESTED, BY_POINTER, "f"}
        assert found[heading].silent == {LEAF}


def test_a_library_with_code_for_both_vendors(tmp_path: Path) -> None:
    library = tmp_path / "both.so"
    # Only their device code matters, and they were not compiled for a shared library.
    objects = []
    for index, name in enumerate(["mixed.o", "hip.o", "hip.o", "mixed.o"]):
        objects.append(tmp_path / f"{index}.o")
        output("objcopy", "-S", "-j", ".nv_fatbin", "-j", ".hip_fatbin", sample(name), objects[-1])
    output("ld", "-shared", "-z", "noexecstack", *objects, "-o", library)
    assert output(DEVPRINT, "inspect", library).startswith(f"{library}: 4 modules; 3 kernels can")
    assert {HIP_TARGETS, "PTX for sm_75"} < set(inspect(library))


@pytest.mark.parametrize("name", ["ptx", "cubin", "ptx_debug", "cubin_rdc", "ptx_rdc"])
def test_executables(name: str) -> None:
    if not (GPU / f"kernels_{name}").exists():
        pytest.skip("the GPU tests' programs are not built")
    found = inspect(GPU / f"kernels_{name}")
    group = found["PTX for sm_75" if "ptx" in name else "CUDA machine code for sm_90"]
    assert GRAFTED in group.says
    assert {"pieces()", "big_frame(unsigned long)"} < group.printing | group.possible


# The second has machine code that is not linked.
@pytest.mark.parametrize("name", ["libcublas.so.13", "libcublasLt.so.13"])
def test_a_big_library_that_never_prints(name: str) -> None:
    library = Path("/usr/local/cuda/lib64") / name
    if not library.exists():
        pytest.skip("cuBLAS is not installed")
    assert {group.says for group in inspect(library).values()} == {"No kernel can print."}


def test_hostcall_mode() -> None:
    found = inspect("--all", sample("hip.o"))[HIP_TARGETS]
    assert "Hostcall mode: it needs PCIe atomics" in found.says
    assert (found.printing, found.silent) == ({DIRECT, NESTED}, {"f"})


BUFFERED = """
extern "C" __attribute__((device)) int printf(const char*, ...);
extern "C" __attribute__((device, used)) void* __printf_alloc(unsigned) {
  return ((void**)__builtin_amdgcn_implicitarg_ptr())[SLOT];
}
extern "C" __attribute__((global)) void buffered(int value) { printf("%d\\n", value); }
"""


@pytest.mark.parametrize(("version", "slot"), [(4, 3), (6, 9)])
def test_buffered_mode(version: int, slot: int, tmp_path: Path) -> None:
    # With its own allocator, it needs no device library of ROCm's.
    (tmp_path / "in.hip").write_text(BUFFERED.replace("SLOT", str(slot)))
    clang = [tool("clang++-22"), f"-mcode-object-version={version}", "-nogpulib"]
    device = ["--offload-arch=gfx942", "--cuda-device-only", "-nogpuinc", "-mprintf-kind=buffered"]
    output(*clang, *device, "-O2", "-S", "in.hip", "-o", "out.s", cwd=tmp_path)
    output(*clang[:2], "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-c", "out.s", cwd=tmp_path)
    found = inspect(tmp_path / "out.o")["AMD code for gfx942"]
    assert "Buffered mode: it needs no PCIe atomics" in found.says
    assert found.printing == {"buffered"}


@pytest.fixture
def bundle(tmp_path: Path) -> Path:
    output("objcopy", "--dump-section", ".hip_fatbin=bundle", sample("hip.o"), "o", cwd=tmp_path)
    return tmp_path / "bundle"


@pytest.mark.parametrize("release", [19, 22], ids=["version 2", "version 3"])
def test_bundles_that_clang_compressed(release: int, bundle: Path) -> None:
    bundler = [tool(f"clang-offload-bundler-{release}"), "--type=o"]
    target = "--targets=hipv4-amdgcn-amd-amdhsa--gfx1030"
    code, packed = bundle.with_name("code"), bundle.with_name("packed")
    output(*bundler, "--unbundle", target, f"--input={bundle}", f"--output={code}")
    parts = [f"{target},host-x86_64-unknown-linux-gnu", f"--input={code}", "--input=/dev/null"]
    output(*bundler, "--compress", *parts, f"--output={packed}")
    once = packed.read_bytes()
    assert once.startswith(b"CCOB")
    packed.write_bytes(once.ljust(len(once) + 100, b"\0") + once)
    assert "2 modules" in output(DEVPRINT, "inspect", packed)
    for path in (code, packed):
        assert inspect(path)["AMD code for gfx1030"].printing == {DIRECT, NESTED}
    packed.write_bytes(once[:-10])
    assert "truncated" in error_for(packed)


def test_a_bundle_of_version_1_in_zlib(bundle: Path) -> None:
    plain = bundle.read_bytes()
    bundle.write_bytes(struct.pack("<4sHHIQ", b"CCOB", 1, 0, len(plain), 0) + zlib.compress(plain))
    assert inspect(bundle)[HIP_TARGETS].printing == {DIRECT, NESTED}


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"\xdd\xff\xff\xff\xff", "truncated"),
        (b"\xdf\xff\xff\xff\xff", "truncated"),
        (b"\xdb\xff\xff\xff\xff", "truncated"),
        (b"\x91" * 40, "nested too deeply"),
        (b"\xc1", "malformed"),
    ],
    ids=["huge array", "huge map", "huge string", "deep", "no such type"],
)
def test_damaged_metadata(start: bytes, message: str, bundle: Path) -> None:
    before, owner, note = bundle.read_bytes().partition(b"AMDGPU\0\0")
    bundle.write_bytes(before + owner + start + note[len(start) :])
    assert message in error_for(bundle)


def test_bitcode_is_not_passed_off_as_silent(tmp_path: Path) -> None:
    hipcc = configured("DEVPRINT_HIPCC") or pytest.skip("hipcc is not installed")
    compile_ = [hipcc, "--offload-arch=gfx90a", "-fgpu-rdc", "-c", SOURCE]
    assert run(*compile_, "-o", tmp_path / "rdc.o", timeout=300).returncode == 0
    assert "inspect the linked program" in inspect(tmp_path / "rdc.o")["Not examined"].says


@pytest.mark.parametrize("name", ["sample.cubin", "zstd.fatbin", "mixed.o", "hip.o", "a.a"])
def test_truncated_files(name: str, tmp_path: Path) -> None:
    if name == "a.a":
        output("ar", "rcs", tmp_path / name, sample("caller.o"), sample("callee.o"))
    whole = (tmp_path / name if name == "a.a" else sample(name)).read_bytes()
    for size in (12, 70, len(whole) // 2, len(whole) - 600):
        (tmp_path / "cut").write_bytes(whole[:size])
        assert "truncated" in error_for(tmp_path / "cut")


def test_truncated_ptx(tmp_path: Path) -> None:
    (tmp_path / "cut").write_text(sample("sample.ptx").read_text().rpartition("ret;")[0])
    assert "truncated" in error_for(tmp_path / "cut")


def test_a_damaged_part_does_not_hide_the_rest(tmp_path: Path) -> None:
    zstd_magic = b"\x28\xb5\x2f\xfd"
    damaged = sample("zstd.fatbin").read_bytes().replace(zstd_magic, b"????", 1)
    (tmp_path / "file").write_bytes(damaged)
    assert "does not decompress" in error_for(tmp_path / "file")
    assert DIRECT in run(DEVPRINT, "inspect", tmp_path / "file").stdout


def test_files_of_other_kinds(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "empty").touch()
    (tmp_path / "32-bit").write_bytes(b"\x7fELF\x01\x01".ljust(100, b"\0"))
    output("ar", "rcsT", tmp_path / "thin.a", tmp_path / "empty")
    assert "No such file" in error_for(tmp_path / "missing")
    assert "not a regular file" in error_for(tmp_path)
    assert "not a regular file" in error_for(tmp_path / "fifo")
    assert "it is empty" in error_for(tmp_path / "empty")
    assert "not a 64-bit" in error_for(tmp_path / "32-bit")
    assert "thin archive" in error_for(tmp_path / "thin.a")
    assert "not an ELF file" in error_for(SOURCE)
