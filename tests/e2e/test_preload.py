"""The preload is harmless to programs that use no GPU, and to other preloads."""

import re
import sys

import pytest
from harness import BUILD, GPU, LIBRARY, RUN, output, run

OTHER = BUILD / "e2e/libother_preload.so"
DRIVER = BUILD / "simulated/libcuda.so.1"


def test_no_thread_descriptor_or_library_is_added():
    script = "ls /proc/$$/task | wc -l; ls /proc/$$/fd; grep -o '/.*so.*' /proc/$$/maps | sort -u"
    plain, preloaded = (output(*run, "sh", "-c", script).split() for run in ([], [RUN]))
    preloaded.remove(str(LIBRARY))
    assert preloaded == plain


def test_it_needs_only_libc_and_exports_only_hooks():
    assert re.findall(r"NEEDED +(\S+)", output("objdump", "-p", LIBRARY)) == ["libc.so.6"]
    exported = sorted(output("nm", "-Dj", "--defined-only", LIBRARY).split())
    assert [name for name in exported if not re.match(r"(cu|cl|(_Z24)?hip)[A-Z]", name)] == [
        "_Exit",
        "__asan_on_error",
        "__gmon_start__",
        "__sysv_signal",
        "_exit",
        "bsd_signal",
        "devprint_api_v1",
        "devprint_attach_v1",
        "devprint_python_flush",
        "devprint_python_start",
        "dlsym",
        "sigaction",
        "signal",
        "ssignal",
        "sysv_signal",
    ]
    core = BUILD / "lib/devprint/libdevprint-core.so"
    assert "libstdc++" not in "".join(re.findall(r"NEEDED.*", output("objdump", "-p", core)))


@pytest.mark.parametrize("handle", ["0", "-1", "libc.dlopen(None, 1)"])
def test_a_probe_finds_no_gpu(handle):
    script = f"""
from ctypes import *
libc = CDLL(None)
libc.dlsym.restype = libc.dlopen.restype = c_void_p
dlsym, dlerror = libc.dlsym, libc.dlerror
for name in b"cuLaunchKernel", b"hipDeviceSynchronize", b"malloc":
    print(bool(dlsym(c_void_p({handle}), name)), bool(dlerror()))
"""
    assert output(RUN, sys.executable, "-c", script) == "False True\nFalse True\nTrue False\n"


@pytest.mark.parametrize("preloads", [f"{OTHER}:{LIBRARY}", f"{LIBRARY}:{OTHER}"])
def test_other_preloads_keep_working(preloads):
    result = run("sh", "-c", "echo ok", env={"LD_PRELOAD": preloads})
    assert (result.stdout, result.stderr) == ("ok\n", "other: getppid\n")
    if not GPU.is_dir():
        pytest.skip("the CUDA backend is not built")
    env = {"LD_PRELOAD": preloads, "LD_LIBRARY_PATH": BUILD / "simulated"}
    result = run(GPU / "driver_api", "module_data", GPU / "module.cubin", env=env)
    assert (result.stdout, result.stderr) == ("T0: ok\nT1: ok\n[synced]\n", "other: sync\n")


@pytest.mark.parametrize("order", ["{other}:{ours}", "{ours}:{other}"])
def test_another_wrapper_of_dlsym_sees_the_programs_look_ups(order):
    if not GPU.is_dir():
        pytest.skip("the CUDA backend is not built")
    preloads = order.format(other=BUILD / "e2e/libdlsym_preload.so", ours=LIBRARY)
    script = f"import ctypes; ctypes.CDLL(None).getpid; ctypes.CDLL('{DRIVER}').cuModuleUnload"
    result = run(sys.executable, "-c", script, env={"LD_PRELOAD": preloads})
    assert (result.returncode, result.stderr) == (0, "saw getpid\nsaw cuModuleUnload\n")


def test_opencl_calls_with_no_runtime_fail_as_their_types_say():
    program = BUILD / "e2e/weak_opencl"
    if not program.exists():
        pytest.skip("the OpenCL backend is not built")
    assert output(RUN, program) == ""


def test_threads_and_forked_children_can_patch_one_page_at_once():
    assert output(BUILD / "e2e/racing_patches") == "2 2\n"
