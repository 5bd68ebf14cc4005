"""Every way in has help with examples, and a version."""

import re
import sys

import pytest
from harness import BUILD, RUN, SOURCE, output, run

DEVPRINT = BUILD / "bin/devprint"
PYTHON = [sys.executable, "-m", "devprint"]
PACKAGE = {"PYTHONPATH": BUILD / "python"}
COMMANDS = {
    "devprint run ./app": [DEVPRINT],
    "devprint-run ./app": [DEVPRINT, "run"],
    "devprint-run python": [RUN],
    "devprint doctor": [DEVPRINT, "doctor"],
    "devprint inspect ./app": [DEVPRINT, "inspect"],
    "python -m devprint doctor": PYTHON,
    "srun": [*PYTHON, "doctor"],
    "devprint inspect --all": [*PYTHON, "inspect"],
}


@pytest.mark.parametrize("example", COMMANDS)
def test_help_and_version(example: str) -> None:
    version = re.findall(r"devprint VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[0]
    assert f"\n  {example}" in output(*COMMANDS[example], "--help", env=PACKAGE)
    assert output(*COMMANDS[example], "--version", env=PACKAGE) == f"devprint {version}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "run, doctor or inspect"),
        (["docter"], "docter"),
        (["run"], "missing command"),
        (["inspect"], "FILE is required"),
        (["doctor", "--timeout", "0"], "--timeout"),
        (["doctor", "extra"], "extra"),
    ],
)
def test_usage_errors_name_their_cause(words: list[str], message: str) -> None:
    result = run(DEVPRINT, *words)
    assert (result.returncode, result.stdout) == (125, "")
    assert message in result.stderr


def test_python_passes_on_arguments_and_status() -> None:
    result = run(*PYTHON, "inspect", "/bin/true", "/no/such file", env=PACKAGE)
    assert (result.returncode, result.stdout) == (1, "/bin/true: no device code\n")
    assert "/no/such file" in result.stderr


@pytest.mark.skipif(BUILD != SOURCE / "build", reason="the script runs the checkout's own build")
def test_the_checkouts_script() -> None:
    assert output("./devprint-run", "echo", "a b", cwd=SOURCE / "scripts") == "a b\n"


@pytest.mark.parametrize("launcher", [DEVPRINT, RUN])
def test_launchers_load_nothing_heavy(launcher: object) -> None:
    needed = re.findall(r"NEEDED.*\[(?:lib)?([a-z]+)", output("readelf", "-d", launcher))
    assert not {"elf", "zstd", "lz", "z", "stdc"} & set(needed)
