"""The launcher that test_package.py builds with compiles whatever differs from the first build."""

import shutil
import sys

import pytest
from harness import SOURCE, output, run

FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.22)
        project(sample CXX)
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        add_executable(main main.cpp)
    """,
    "main.cpp": '#include "value.hpp"\nint main() { return VALUE; }\n',
    "value.hpp": "#ifndef VALUE\n#define VALUE 1\n#endif\n",
}


def build(source, *options):
    output("cmake", "-GNinja", "-S", source, "-B", source / "build", *options)
    return run("ninja", "-C", source / "build")


@pytest.fixture
def copy(tmp_path):
    """A copy of a built project, whose object is then replaced by one that exits with 9."""
    first = tmp_path / "first"
    first.mkdir()
    for name, text in FILES.items():
        (first / name).write_text(text)
    shutil.copytree(first, tmp_path / "copy")
    assert build(first).returncode == 0
    made = first / "build/CMakeFiles/main.dir/main.cpp.o"
    output("c++", "-c", "-DVALUE=9", first / "main.cpp", "-o", tmp_path / "marked.o")
    shutil.copystat(made, tmp_path / "marked.o")
    shutil.copy2(tmp_path / "marked.o", made)
    return tmp_path / "copy"


def result_of(copy, *options):
    """The program's exit status, or None if it does not build."""
    launcher = f"{sys.executable};{SOURCE}/tests/support/reuse_objects.py;{copy.parent}/first/build"
    built = build(copy, f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}", *options)
    return None if built.returncode else run(copy / "build/main").returncode


def test_the_same_files_and_flags_reuse_the_object(copy):
    assert result_of(copy) == 9


def test_other_flags_are_compiled(copy):
    assert result_of(copy, "-DCMAKE_CXX_FLAGS=-DVALUE=2") == 2


@pytest.mark.parametrize("trees", [["copy"], ["copy", "first"]], ids=["here", "in both"])
def test_a_changed_header_is_compiled(copy, trees):
    for tree in trees:
        (copy.parent / tree / "value.hpp").write_text("#define VALUE 3\n")
    assert result_of(copy) == 3


def test_a_missing_header_fails_the_build(copy):
    (copy / "value.hpp").unlink()
    assert result_of(copy) is None
