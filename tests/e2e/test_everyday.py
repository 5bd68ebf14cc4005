"""Programs that use no GPU behave as they do without devprint."""

import shutil
import sys

import pytest
from harness import BUILD, LIBRARY, RUN, SOURCE, output, run
from side_by_side import attempt, describe

E2E = BUILD / "e2e"


def same_as_stock(*command, **options):
    """Returns the run, for the caller to check that it did something."""
    stock, ours = (attempt(*launcher, *command, **options) for launcher in ([], [RUN]))
    endings = [(each.returncode, each.stdout, each.stderr) for each in (stock, ours)]
    assert endings[1] == endings[0], describe(stock, ours)
    return ours


def require(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_shells(shell):
    require(shell)
    script = """
        trap 'echo trapped' USR1; kill -USR1 $$
        yes | head -n 2 | (cd / && tr y n)
        sleep 20 & kill $!; wait $! 2>/dev/null; echo $?
        exec 3>&1; env -i /bin/echo "$(echo nested)" >&3
        ls /proc/self/fd; ls /proc/$$/fd; umask; ulimit -s
        no-such-program; exec sh -c 'exit 9'
    """
    result = same_as_stock(shell, "-c", script)
    assert (result.returncode, result.stdout.split()[:5]) == (
        9,
        ["trapped", "n", "n", "143", "nested"],
    )


# With -flto the linker loads a plug-in.
@pytest.mark.parametrize("compiler", ["gcc -flto", "clang-22"])
def test_compilers_make_the_same_bytes(compiler, tmp_path):
    require(compiler.split()[0])
    (tmp_path / "a.c").write_text("int main(void) { int unused; return 5; }")
    script = f"{compiler} -Wall -O2 a.c -o a && cksum a && ./a"
    result = same_as_stock("sh", "-c", script, cwd=tmp_path)
    assert (result.returncode, "unused" in result.stderr) == (5, True)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(method, tmp_path):
    (tmp_path / "job.py").write_text("""
import ctypes, multiprocessing, os, sys

def footprint():
    core = "libdevprint-core" in open("/proc/self/maps").read()
    print(len(os.listdir("/proc/self/task")), core, len(os.listdir("/proc/self/fd")), flush=True)

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    footprint()
    child = context.Process(target=footprint)
    child.start()
    child.join()
    with context.Pool(2) as pool:
        print(pool.map(abs, [-1, -2]))
""")
    lines = same_as_stock(sys.executable, tmp_path / "job.py", method).stdout.splitlines()
    assert [line[:7] for line in lines] == ["1 False", "1 False", "[1, 2]"]


def test_fork_and_exec_beside_threads():
    assert same_as_stock(E2E / "children").stdout == "1 3 3\n" * 20


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_dlsym_keeps_its_callers_point_of_view(mode):
    plugin = E2E / "liblookups.so"
    script = f"import ctypes; ctypes.CDLL('{plugin}', ctypes.{mode}).report_lookups()"
    assert f"report_lookups: {plugin}," in same_as_stock(sys.executable, "-c", script).stdout


@pytest.mark.parametrize("order", ["{other}:{ours}", "{ours}:{other}"])
def test_a_preload_that_wraps_malloc(order):
    preloads = order.format(other=E2E / "libmalloc_preload.so", ours=LIBRARY)
    result = run("bash", "-c", "echo ok", env={"LD_PRELOAD": preloads})
    assert (result.stdout, result.stderr) == ("ok\n", "malloc was wrapped\n")


@pytest.mark.parametrize(
    ("sanitizer", "body", "report"),
    [
        ("address", "char* p = malloc(1); return p[argc];", "heap-buffer-overflow"),
        ("address", "while (argc++ < 9) malloc(1); return 0;", "LeakSanitizer"),
        ("undefined", "return 2147483647 + argc;", "signed integer overflow"),
    ],
)
def test_sanitizers_report_the_same(sanitizer, body, report, tmp_path):
    (tmp_path / "a.c").write_text(
        f"#include <stdlib.h>\nint main(int argc, char** argv) {{ {body} }}"
    )
    output("cc", "-w", f"-fsanitize={sanitizer}", "a.c", "-o", "a", cwd=tmp_path)
    env = {"ASAN_OPTIONS": "exitcode=42", "UBSAN_OPTIONS": "halt_on_error=1:exitcode=42"}
    for launcher in ([], [RUN]):
        result = attempt(*launcher, tmp_path / "a", env=env)
        assert (result.returncode, report in result.stderr) == (42, True), describe(result)


def test_a_conda_environments_libraries():
    libraries = SOURCE / ".deps/rocm/lib"
    if not libraries.is_dir():
        pytest.skip("no conda environment is installed")
    script = """
import ctypes
ctypes.CDLL("libstdc++.so.6")
print({line.split()[-1] for line in open("/proc/self/maps") if "libstdc++" in line})
"""
    result = same_as_stock(sys.executable, "-c", script, env={"LD_LIBRARY_PATH": libraries})
    assert str(libraries.resolve()) in result.stdout


def test_an_unusable_libstdcxx_comes_first(tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("too old")
    script = f"""
import ctypes
ctypes.CDLL("{LIBRARY}").devprint_python_flush(0)
print("libdevprint-core" in open("/proc/self/maps").read())
"""
    assert output(RUN, sys.executable, "-c", script, env={"LD_LIBRARY_PATH": tmp_path}) == "True\n"
