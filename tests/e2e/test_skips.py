"""With EXPECTED_SKIPS, as under .ci/run, only the listed reasons let a test skip."""

import sys

import pytest
from harness import SOURCE, output, run


@pytest.fixture
def strict(tmp_path):
    (tmp_path / "reasons").write_text("# a comment\n\nno GPU\n")
    return {"EXPECTED_SKIPS": tmp_path / "reasons"}


LENIENT = {"EXPECTED_SKIPS": ""}

SKIPS = {
    "call": "def test(): pytest.skip(REASON)",
    "mark": "@pytest.mark.skipif(True, reason=REASON)\ndef test(): pass",
    "fixture": "@pytest.fixture\ndef gpu(): pytest.skip(REASON)\ndef test(gpu): pass",
    "module": "pytest.importorskip('not_a_module', reason=REASON)",
}


def run_pytest(folder, code, env):
    """Runs one file under the project's settings and its conftest.py."""
    (folder / "conftest.py").write_text((SOURCE / "tests/conftest.py").read_text())
    (folder / "test_it.py").write_text(f"import pytest\n{code}\n")
    settings = ["-c", SOURCE / "pyproject.toml", "--confcutdir", folder]
    return run(sys.executable, "-m", "pytest", *settings, folder / "test_it.py", env=env)


@pytest.mark.parametrize("way", SKIPS)
def test_pytest_fails_on_a_reason_that_is_not_listed(way, strict, tmp_path):
    result = run_pytest(tmp_path, f"REASON = 'no GPU driver'\n{SKIPS[way]}", strict)
    assert result.returncode in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    assert "unexpected skip: no GPU driver" in result.stdout


@pytest.mark.parametrize("way", SKIPS)
def test_pytest_skips_for_a_listed_reason(way, strict, tmp_path):
    result = run_pytest(tmp_path, f"REASON = 'no GPU'\n{SKIPS[way]}", strict)
    assert (result.returncode, "1 skipped" in result.stdout) == (77, True)


def test_pytest_shows_any_skip_when_there_is_no_list(tmp_path):
    result = run_pytest(tmp_path, f"REASON = 'no tool'\n{SKIPS['call']}", LENIENT)
    assert (result.returncode, ": no tool\n" in result.stdout) == (77, True)


def configure(folder, body):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(sample NONE)
        enable_testing()
        add_test(NAME passes COMMAND true)
        {body}
    """)
    output("cmake", "-GNinja", "-S", folder, "-B", folder / "build")


def ctest(folder, env):
    result = run(SOURCE / "scripts/run-ctest", folder / "build", env=env)
    return result.returncode, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("command", "setting", "complaint"),
    [
        ("echo no GPU; exit 4", "SKIP_RETURN_CODE 4", None),
        ("echo no tool; exit 4", "SKIP_RETURN_CODE 4", "no tool"),
        ("exit 4", "SKIP_RETURN_CODE 4", "it gives no reason"),
        ("echo no tool", "SKIP_REGULAR_EXPRESSION tool", "no tool"),
        ("true", "DISABLED ON", "Disabled"),
    ],
)
def test_ctest_fails_on_a_reason_that_is_not_listed(command, setting, complaint, strict, tmp_path):
    test = f'add_test(NAME it COMMAND sh -c "{command.replace(";", " &&")}")'
    configure(tmp_path, f"{test}\nset_tests_properties(it PROPERTIES {setting})")
    status, text = ctest(tmp_path, strict)
    assert status == bool(complaint), text
    assert (f"it: unexpected skip: {complaint} (" in text) == bool(complaint)
    assert ctest(tmp_path, LENIENT)[0] == 0


def test_a_failure_stays_one(strict, tmp_path):
    configure(tmp_path, "add_test(NAME fails COMMAND false)")
    status, text = ctest(tmp_path, strict)
    assert (status != 0, "unexpected skip" in text) == (True, False)


def test_what_the_build_leaves_out_is_a_skip(strict, tmp_path):
    (tmp_path / "cmake/backends").mkdir(parents=True)
    for name in "cmake/backends/one.cmake", "cmake/backends/two.cmake", "a_test.cpp", "b_test.cpp":
        (tmp_path / name).touch()
    body = f"""
        set(DEVPRINT_WITH_ONE ON)
        set(DEVPRINT_TWO_STATUS "left out: it needs a compiler")
        add_custom_target(a_tests SOURCES a_test.cpp)
        set_property(GLOBAL APPEND PROPERTY DEVPRINT_UNIT_TESTS a_tests)
        include("{SOURCE}/tests/left_out.cmake")
    """
    configure(tmp_path, body)
    status, text = ctest(tmp_path, LENIENT)
    assert (status, text.count("(Skipped)")) == (0, 3)

    status, text = ctest(tmp_path, strict)
    assert status == 1
    assert [line.partition(" (not")[0] for line in text.splitlines() if "unexpected" in line] == [
        "two_backend: unexpected skip: the two backend is left out: it needs a compiler",
        "inspect_command: unexpected skip: devprint inspect is left out: it needs more libraries",
        "b_test.cpp: unexpected skip: no test program is built from this file",
    ]
