"""With several runtimes loaded, each caller reaches the function that it would without devprint."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import LIBRARY, ROCM_LIBRARIES, RUN, has_amd_gpu, knows_rocm, output

# Every way in which a library can call FUNCTION.
CALLER = """
#define _GNU_SOURCE
#include <dlfcn.h>
typedef int function(void*);
function FUNCTION;
int tail_call(void) { return FUNCTION(0); }
int plain_call(void) { volatile int result = FUNCTION(0); return result; }
#ifdef POINTERS
#define QUOTE(name) #name
#define NAME(name) QUOTE(name)
function* volatile in_data = FUNCTION;
static function* volatile copied;
static int early;
__attribute__((constructor)) static void start(void) { copied = FUNCTION; early = FUNCTION(0); }
int in_constructor(void) { return early; }
int static_pointer(void) { return in_data(0); }
int copied_pointer(void) { return copied(0); }
int looked_up(void) { return ((function*)dlsym(RTLD_DEFAULT, NAME(FUNCTION)))(0); }
int has_one_address(void) { return in_data == copied; }
#endif
"""

PRELUDE = f"""
import ctypes, _ctypes, os
from os import RTLD_GLOBAL as GLOBAL, RTLD_LAZY as LAZY, RTLD_NOW as NOW
libc = ctypes.CDLL(None)
libc.dlopen.restype = ctypes.c_void_p
def load(path, mode=NOW):
    handle = libc.dlopen(path.encode(), mode)
    assert handle, path
    return ctypes.CDLL(path, handle=handle)
def close(library): _ctypes.dlclose(library._handle)
def call(library):
    ways = "tail_call plain_call in_constructor static_pointer copied_pointer looked_up".split()
    print(*{{library[way]() for way in ways if hasattr(library, way)}})
def attach(): ctypes.CDLL({str(LIBRARY)!r}).devprint_attach_v1()
"""

# The newer comes first: they share a library of which only the newer copy serves both.
REAL_HIP = {
    ROCM_LIBRARIES[6] / "libamdhip64.so.6": 100,
    ROCM_LIBRARIES[5] / "libamdhip64.so.5": 101,
}
STAND_INS = {
    "cuda": ("cuCtxSynchronize", "libcuda.so"),
    "hip": ("hipDeviceSynchronize", "libamdhip64.so"),
    "opencl": ("clFinish", "libOpenCL.so"),
}


@dataclass
class Libraries:
    folder: Path
    symbol: str

    def compile(self, name, source, *options):
        path = self.folder / name
        path.with_name(f"{name}.c").write_text(source)
        common = ["-shared", "-fPIC", "-O2", f"-DFUNCTION={self.symbol}", "-Wl,--no-as-needed"]
        output("cc", *common, f"-Wl,-soname,{name}", "-o", path, f"{path}.c", *options)
        return path

    def runtime(self, name, result, version=None):
        source = f"int FUNCTION(void* unused) {{ return {result}; }}"
        return self.compile(name, source, *self.versions(f"{version} {{ *; }};" if version else ""))

    def versions(self, script):
        (self.folder / "versions").write_text(script)
        return [f"-Wl,--version-script={self.folder}/versions"] if script else []

    def caller(self, name, runtime, *options):
        link = [runtime, f"-Wl,-rpath,{runtime.parent}", "-Wl,-z,lazy,--disable-new-dtags"]
        return self.compile(name, CALLER, *link, *options)

    def results(self, script, *launcher):
        program = f"{PRELUDE}\nos.chdir({str(self.folder)!r})\n{script}"
        return [int(word) for word in output(*launcher, sys.executable, "-c", program).split()]

    def check(self, script, expected):
        assert self.results(script) == expected
        assert self.results(script, RUN) == expected


def hooked(symbol):
    if symbol not in output("nm", "-Dj", "--defined-only", LIBRARY).split():
        pytest.skip(f"the backend that hooks {symbol} is not built")
    return symbol


@pytest.fixture(scope="module", params=["real hip", *STAND_INS])
def pair(request, tmp_path_factory):
    """Libraries a.so and b.so, each with its own runtime, and what their calls return."""
    symbol, name = STAND_INS[request.param.split()[-1]]
    made = Libraries(tmp_path_factory.mktemp("pair"), hooked(symbol))
    if request.param != "real hip":
        runtimes = {made.runtime(f"{name}.{result}", result): result for result in (71, 72)}
    elif has_amd_gpu() or not (knows_rocm(5) and knows_rocm(6)):
        pytest.skip("it takes ROCm 5 and 6, and no GPU, to tell the runtimes by their errors")
    else:
        runtimes = REAL_HIP
    for letter, runtime in zip("ab", runtimes, strict=True):
        made.caller(f"{letter}.so", runtime, "-DPOINTERS")
        made.caller(f"{letter}_now.so", runtime, "-Wl,-z,now")
        made.caller(f"{letter}_plt.so", runtime)
    return made, dict(zip("ab", runtimes.values(), strict=True))


# Each script, and whose runtime each of its calls reaches.
SCRIPTS = {
    "local": ("a = load('./a.so'); call(a); b = load('./b.so'); call(b); call(a)", "aba"),
    "both before any call": (
        "a, b = load('./a_now.so'), load('./b_now.so'); call(b); call(a)",
        "ba",
    ),
    "lazy": ("a, b = load('./a_plt.so', LAZY), load('./b_plt.so', LAZY); call(b); call(a)", "ba"),
    "global first": ("a, b = load('./a.so', NOW | GLOBAL), load('./b.so'); call(b); call(a)", "aa"),
    "global second": (
        "a, b = load('./a_now.so'), load('./b.so', NOW | GLOBAL); call(a); call(b)"
        "; call(load('./a.so'))",
        "abb",
    ),
    "global before a lazy call": (
        "a, b = load('./a_plt.so', LAZY), load('./b_now.so', NOW | GLOBAL); call(a); call(b)",
        "bb",
    ),
    "global after a lazy call": (
        "a = load('./a_plt.so', LAZY); call(a); load('./b.so', NOW | GLOBAL); call(a)",
        "aa",
    ),
    "deep binding": (
        "load('./a.so', NOW | GLOBAL); call(load('./b_plt.so', LAZY | os.RTLD_DEEPBIND))",
        "b",
    ),
    "reopened": (
        "keep = load('./a_plt.so')\n"
        "for name in 'abab': each = load(f'./{name}.so'); call(each); close(each)",
        "abab",
    ),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_caller_reaches_its_runtime(pair, name):
    libraries, results = pair
    script, expected = SCRIPTS[name]
    libraries.check(script, [results[letter] for letter in expected])


@pytest.mark.parametrize("mode", ["NOW", "LAZY"])
def test_a_late_attach_keeps_them_apart(pair, mode):
    libraries, results = pair
    script = f"a, b = load('./a_plt.so', {mode}), load('./b_plt.so', {mode}); attach()"
    assert libraries.results(f"{script}; call(b); call(a)") == [results["b"], results["a"]]


@pytest.fixture
def hip(tmp_path):
    return Libraries(tmp_path, hooked("hipDeviceSynchronize"))


def test_a_version_passes_over_a_global_runtime(hip):
    for result in (1, 2):
        hip.caller(f"{result}.so", hip.runtime(f"libhip{result}.so", result, f"V{result}"))
    hip.check("one = load('./1.so', NOW | GLOBAL); call(one); call(load('./2.so'))", [1, 2])


def test_a_global_function_with_no_version_serves_any(hip):
    hip.caller("caller.so", hip.runtime("libhip.so", 1, "V1"))
    hip.runtime("profiler.so", 2)
    hip.check("load('./profiler.so', NOW | GLOBAL); call(load('./caller.so'))", [2])


@pytest.mark.parametrize("mode", ["NOW", "NOW | GLOBAL"])
def test_two_versions_in_one_runtime(hip, mode):
    hip.caller("old.so", hip.runtime("libhip.so", 0, "V1"))
    source = """
        __attribute__((symver("hipDeviceSynchronize@V1"))) int old(void) { return 1; }
        __attribute__((symver("hipDeviceSynchronize@@V2"))) int new(void) { return 2; }"""
    hip.caller("new.so", hip.compile("libhip.so", source, *hip.versions("V1 {}; V2 {} V1;")))
    hip.check(f"new = load('./new.so', {mode}); call(load('./old.so')); call(new)", [1, 2])


def test_a_dependency_searches_the_scope_of_the_library_that_was_opened(hip):
    inner = hip.caller("inner.so", hip.runtime("libhip1.so", 1), "-DPOINTERS")
    middle = hip.compile("middle.so", "", inner, "-Wl,-rpath,$ORIGIN")
    hip.compile("outer.so", "", middle, hip.runtime("libhip2.so", 2), "-Wl,-rpath,$ORIGIN")
    hip.check("call(load('./outer.so'))", [2])


def test_a_runtime_with_only_the_older_hash_table(hip):
    hip.caller("1.so", hip.runtime("libhip1.so", 1))
    source = "int FUNCTION(void) { return 2; }"
    hip.caller("2.so", hip.compile("libhip2.so", source, "-Wl,--hash-style=sysv"))
    hip.check("call(load('./1.so')); call(load('./2.so'))", [1, 2])


def test_a_function_has_one_address_in_a_library(hip):
    hip.caller("caller.so", hip.runtime("libhip.so", 1), "-DPOINTERS")
    hip.check("print(load('./caller.so').has_one_address())", [1])


def test_a_global_runtime_that_is_closed_and_opened_again(hip):
    hip.caller("caller.so", hip.runtime("libhip.so", 1))
    script = """
import mmap
for _ in range(3):
    runtime, caller = load('./libhip.so', NOW | GLOBAL), load('./caller.so')
    call(caller); close(caller); close(runtime)
    in_its_place = mmap.mmap(-1, 40960)
"""
    hip.check(script, [1, 1, 1])


def test_a_global_runtime_that_was_closed_takes_no_caller(hip):
    for result in (1, 2):
        hip.caller(f"{result}.so", hip.runtime(f"libhip{result}.so", result))
    script = "one = load('./1.so', NOW | GLOBAL); call(one); close(one); call(load('./2.so'))"
    hip.check(script, [1, 2])


def test_a_closed_runtime_stays_for_a_caller_that_does_not_link_to_it(hip):
    hip.runtime("libhip.so", 1)
    hip.compile("caller.so", CALLER)
    script = "runtime, caller = load('./libhip.so', NOW | GLOBAL), load('./caller.so')"
    hip.check(f"{script}; call(caller); close(runtime); call(caller)", [1, 1])


def test_a_late_attach_redirects_a_library_that_is_opened_again(hip):
    source = """
        #include <stddef.h>
        int FUNCTION(void);
        size_t address(void) { return (size_t)FUNCTION; }"""
    hip.compile("caller.so", source, hip.runtime("libamdhip64.so", 1), "-Wl,-rpath,$ORIGIN")
    script = """
own = ctypes.cast(load('./libamdhip64.so').hipDeviceSynchronize, ctypes.c_void_p).value
attach()
for _ in range(3):
    caller = load('./caller.so')
    caller.address.restype = ctypes.c_size_t
    print(int(caller.address() != own)); close(caller)
"""
    assert hip.results(script) == [1, 1, 1]


def test_both_real_runtimes_are_hooked(rocm):
    if not (knows_rocm(5) and knows_rocm(6)):
        pytest.skip("it takes ROCm 5 and 6")
    script = """
import ctypes, os
from rocm import Gpu, library
ctypes.CDLL(str(library(6))), ctypes.CDLL(str(library(5)))
gpu = Gpu()
gpu.launch(); gpu.printf("open line "); os.write(1, b"%d" % gpu.sync())
"""
    stock = output(sys.executable, "-c", script, env=rocm)
    assert output(RUN, sys.executable, "-c", script, env=rocm) == "open line " + stock[:3]


def test_a_real_runtime_is_tapped_each_time_that_it_is_opened(rocm):
    script = """
import _ctypes, ctypes, os
from rocm import Gpu, library
for _ in range(3):
    first = ctypes.CDLL(str(library(os.environ["ROCM_VERSION"])), os.RTLD_GLOBAL)
    gpu = Gpu()
    gpu.launch(); gpu.printf("line\\n"); os.write(1, b"[mark]")
    _ctypes.dlclose(first._handle); _ctypes.dlclose(gpu.driver._handle)
"""
    assert output(RUN, sys.executable, "-c", script, env=rocm) == "line\n[mark]" * 3
