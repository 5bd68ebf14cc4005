"""Under the preload alone, device text follows Python's streams."""

import sys
import textwrap

import pytest
from harness import RUN, SOURCE, output, run

PRELUDE = "import contextlib, io, os, sys, time\nfrom rocm import Gpu\ngpu = Gpu({})\n"


@pytest.fixture(params=[False, True], ids=["gil_released", "gil_held"])
def script(request, rocm):
    def run_script(body):
        code = PRELUDE.format(request.param) + textwrap.dedent(body)
        return run(RUN, sys.executable, "-c", code, env=rocm)

    return run_script


def test_order_with_print_in_a_pipe(script):
    result = script('print("a"); gpu.flood("x", 1); print("b"); gpu.flood("y", 1); print("c")')
    assert (result.stdout, result.stderr) == ("a\ndev x tid 0\nb\ndev y tid 0\nc\n", "")


def test_redirection_and_back(script):
    result = script("""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            print("a"); gpu.launch(); gpu.printf("e\\n", stderr=True); gpu.flood("x", 1); print("b")
        gpu.flood("y", 1)
        print(repr(out.getvalue()), repr(err.getvalue()))
    """)
    assert (result.stdout, result.stderr) == ("dev y tid 0\n'a\\ndev x tid 0\\nb\\n' 'e\\n'\n", "")


def test_split_and_invalid_utf8(script):
    result = script("""
        with contextlib.redirect_stdout(io.StringIO()) as out:
            for part in b"\\xc3", b"\\xa9 \\xff\\n":
                gpu.launch(); gpu.printf(part); gpu.sync()
        print(ascii(out.getvalue()))
    """)
    assert result.stdout == "'\\xe9 \\ufffd\\n'\n"


def test_a_crash_loses_nothing_from_before_the_last_sync(script, tmp_path):
    result = script(f"""
        print("a"); gpu.flood("x", 1)
        sys.stdout = open({str(tmp_path / "log")!r}, "w", encoding="ascii")
        print("b"); gpu.flood("\\xe9", 1)
        os.kill(os.getpid(), 9)
    """)
    assert result.stdout == "a\ndev x tid 0\n"
    assert (tmp_path / "log").read_text() == "b\ndev ? tid 0\n"


def test_text_for_a_broken_stream_goes_to_stderr(script):
    result = script("""
        with contextlib.redirect_stdout(io.StringIO()) as out:
            out.close(); gpu.flood("x", 1)
    """)
    assert result.stderr.startswith("devprint: cannot write to sys.stdout: ValueError")
    assert result.stderr.endswith("\ndev x tid 0\n")


def test_text_still_waiting_at_exit_is_written(script):
    result = script("""
        class Shout:
            write = lambda self, text: os.write(1, text.upper().encode())
            flush = lambda self: None
        sys.stdout = Shout()
        gpu.launch(); gpu.printf("line\\n"); gpu.printf("fragment")
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "LINE\nfragment", "")


def test_ctrl_c_during_delivery_reaches_the_program(script):
    result = script("""
        class Interrupted(io.StringIO):
            def write(self, text):
                os.kill(os.getpid(), 2); time.sleep(0.1)
        try:
            with contextlib.redirect_stdout(Interrupted()):
                gpu.flood("x", 1); time.sleep(30)
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert result.stdout == "interrupted\n"


def test_pytests_fixtures(rocm, tmp_path):
    (tmp_path / "test_it.py").write_text(
        textwrap.dedent("""
        import pytest, rocm
        @pytest.mark.parametrize("fixture", ["capsys", "capfd", "capsysbinary"])
        def test_it(fixture, request):
            capture = request.getfixturevalue(fixture)
            print("a"); rocm.Gpu().flood("x", 1); print("b")
            assert capture.readouterr().out in ("a\\ndev x tid 0\\nb\\n", b"a\\ndev x tid 0\\nb\\n")
        """)
    )
    env = rocm | {"PYTHONPATH": f"{rocm['PYTHONPATH']}:{SOURCE}/.deps/python"}
    for flags in ([], ["-s"]):
        assert "3 passed" in output(
            RUN, sys.executable, "-m", "pytest", *flags, env=env, cwd=tmp_path
        )
