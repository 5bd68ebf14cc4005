"""devprint-run changes nothing about a program but its preloads."""

import json
import signal
import sys

import pytest
from harness import BUILD, LIBRARY, RUN, output, run


def test_arguments_are_kept():
    words = ["", "a b", "--graft", "--help", "--", "-", "[1,2]", "$HOME", "*", "++", "é\n"]
    script = "import json, sys; print(json.dumps(sys.argv[1:]))"
    assert (
        json.loads(output(RUN, "--graft", "never", sys.executable, "-c", script, *words)) == words
    )


def test_double_dash_ends_the_options(tmp_path):
    (tmp_path / "-odd").symlink_to("/bin/echo")
    assert output(RUN, "--", "-odd", "hi", env={"PATH": tmp_path}) == "hi\n"


def test_exit_status_and_signals_are_kept():
    assert run(RUN, "sh", "-c", "exit 42").returncode == 42
    assert run(RUN, "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM
    show = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    ignoring = ["sh", "-c", 'trap "" HUP INT; exec "$@"', "sh"]
    assert output(*ignoring, RUN, *show) == output(*ignoring, *show)


def test_environment_is_kept():
    extra = {"BASH_FUNC_module%%": "() { :; }", "a.b": "c", "BASH_ENV": "/missing"}

    def variables(*launcher):
        pairs = output(*launcher, "env", "-0", env=extra).split("\0")
        return {pair for pair in pairs if not pair.startswith(("_=", "SHLVL=", "PWD=", "OLDPWD="))}

    added = {f"LD_PRELOAD={LIBRARY}", "ASAN_OPTIONS=verify_asan_link_order=0"}
    assert variables(RUN) == variables() | added


def test_existing_preload_stays_first_and_nesting_adds_nothing():
    text = output(RUN, RUN, "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert text == f"libm.so.6:{LIBRARY}\n"


@pytest.mark.parametrize(
    ("before", "after"), [("", ""), ("detect_leaks=0", "detect_leaks=0:")], ids=["empty", "set"]
)
def test_existing_asan_options_stay(before, after):
    text = output(RUN, "printenv", "ASAN_OPTIONS", env={"ASAN_OPTIONS": before})
    assert text == f"{after}verify_asan_link_order=0\n"


@pytest.mark.parametrize("launcher", [[RUN], [BUILD / "bin/devprint", "run"]], ids=len)
@pytest.mark.parametrize(
    ("path", "status", "text"),
    [
        ("none:good", 0, "good a b\n"),
        ("none:", 0, ". a b\n"),
        ("forbidden:show:good", 0, "good a b\n"),
        ("forbidden", 126, ""),
        ("none", 127, ""),
    ],
)
def test_a_program_is_found_as_a_shell_finds_it(launcher, path, status, text, tmp_path):
    for folder, mode in [(".", 0o755), ("good", 0o755), ("forbidden", 0o644)]:
        (tmp_path / folder).mkdir(exist_ok=True)
        script = tmp_path / folder / "show"
        script.write_text(f'echo {folder} "$1"\n')  # with no interpreter line
        script.chmod(mode)
    result = run(*launcher, "show", "a b", env={"PATH": path}, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, text)


def test_options_become_variables():
    text = output(RUN, "--grouping=arrival", "printenv", "DEVPRINT_GROUPING")
    assert text == "arrival\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 125, "missing command"),
        (["--graft", "never"], 125, "missing command"),
        (["--bogus", "true"], 125, "--bogus"),
        (["--graft"], 125, "--graft"),
        (["--graft", "maybe", "true"], 125, "'maybe' is not one of auto, always, never"),
        (["no-such-program"], 127, "cannot run 'no-such-program': No such file"),
        ([""], 127, "cannot run '': No such file"),
        (["x" * 9000], 126, "File name too long"),
        (["/etc/passwd"], 126, "cannot run '/etc/passwd': Permission denied"),
    ],
)
def test_errors_name_their_cause(words, status, message):
    result = run(RUN, *words)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_help_lists_the_options():
    assert "--graft auto|always|never" in output(RUN, "--help")
