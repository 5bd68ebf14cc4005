"""devprint-run starts most programs by itself. Each must start just as under `devprint run`."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, RUN, run

SHOW = '#!/bin/sh\necho "$0" "$@"; /bin/cat /proc/$$/environ\n'


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    for name, text, mode in [
        ("show", SHOW, 0o755),
        ("good/show", SHOW, 0o755),
        ("forbidden/show", SHOW, 0o644),
        ("bare/show", "echo no interpreter line\n", 0o755),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(mode)
    return tmp_path


@pytest.mark.parametrize(
    "program", ["show", "good/show", "./bare/show", "missing", "", "x" * 9000], ids=len
)
@pytest.mark.parametrize(
    "env",
    [
        {},
        {"PATH": "none:good"},
        {"PATH": "none:"},
        {"PATH": ":good"},
        {"PATH": "forbidden:show:good"},
        {"PATH": "forbidden"},
        {"PATH": "bare:good"},
        {"PATH": "good", "LD_PRELOAD": ""},
        {"PATH": "good", "ASAN_OPTIONS": "detect_leaks=0"},
        {"PATHS": "none", "LD_PRELOADED": "1", "PATH": "good"},
    ],
    ids=str,
)
def test_same_as_devprint_run(program: str, env: dict[str, str], folder: Path) -> None:
    def outcome(*launcher: object) -> tuple[int, bytes, bytes]:
        words = [*map(str, launcher), program, "a b", ""]
        result = subprocess.run(words, env=env, cwd=folder, capture_output=True, timeout=60)
        return result.returncode, result.stdout, result.stderr

    assert outcome(RUN) == outcome(BUILD / "bin/devprint", "run")


def test_only_the_unusual_case_needs_the_devprint_command(tmp_path: Path) -> None:
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    alone = shutil.copy(RUN, tmp_path / "bin")
    assert run(alone, "printenv", "LD_PRELOAD").stdout == f"{tmp_path}/lib/libdevprint.so\n"
    result = run(alone, "--graft", "never", "true")
    assert result.returncode == 125
    assert "cannot run the devprint command" in result.stderr
